"""Walk a view at random and extreme settings, and hold every frame to what it prints.

A test file describes each of its views with a `View`, and calls `walk` on it.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

import hypothesis
from hypothesis import strategies as st

from tests.lessons import printed
from viz_core.settings import control_of


@dataclass(frozen=True)
class View:
    settings: type
    build: Callable
    """(settings) -> Figure."""
    claims: Callable
    """(settings, figure): asserts the condition of each claim that the captions make."""
    twins: Callable | None = None
    """(figure, frame) -> {slot: its label or height in the picture}."""
    rerun: Callable | None = None
    """(settings, figure, names): asserts that the listing's functions give the numbers shown."""
    sums: Collection[str] = ()
    """The formulas that print arithmetic. One in which the walk finds none is a failure."""
    drawn_from: Mapping[str, st.SearchStrategy] = field(default_factory=dict)
    """For settings that have no control, or whose whole range would take too long."""
    always: Sequence[Mapping] = ()
    """Settings to try besides the defaults, both extremes and the random ones."""
    tries: int = 25


def _values(info):
    control = control_of(info)
    if control.options:
        return st.sampled_from(list(control.options))
    if control.kind == "toggle":
        return st.booleans()
    if control.kind not in ("slider", "number"):
        return st.just(info.default)
    low, high, step = control.low, control.high, control.step
    ends = st.sampled_from([low, high, low + step, high - step, info.default])
    notches = st.integers(0, round((high - low) / step)).map(lambda i: low + i * step)
    if control.kind_of_number is int:
        return ends | notches
    # A link may hold a value between the slider's notches.
    between = st.integers(0, 10_000).map(lambda i: low + (high - low) * i / 10_000)
    return (ends | notches | between).map(lambda value: round(value, 6))


def _extreme(view, end):
    controls = {name: control_of(info) for name, info in view.settings.fields().items()}
    sliders = {name for name, control in controls.items() if control.kind == "slider"}
    return {name: getattr(controls[name], end) for name in sliders - set(view.drawn_from)}


def check(view, given):
    """Everything that must hold for one choice of settings."""
    settings = view.settings.checked(given)
    figure = view.build(settings)
    assert figure.json
    printed.assert_axes_labelled(figure)
    for frame in figure.frames:
        printed.assert_readable(frame)
        found = printed.assert_sums(figure, frame)
        assert found or frame.formula not in view.sums, f"no sum found in {frame.formula}"
        if view.twins:
            printed.assert_twins(frame, view.twins(figure, frame))
        if hasattr(figure.data, "panels"):
            printed.assert_named(figure.data, frame)
    names = printed.run_listing(figure)
    if view.rerun:
        view.rerun(settings, figure, names)
    view.claims(settings, figure)


def walk(view):
    """The same settings on every run, since the suite's Hypothesis profile is derandomised."""
    for given in ({}, _extreme(view, "low"), _extreme(view, "high"), *view.always):
        try:
            check(view, given)
        except AssertionError as error:
            error.add_note(f"with the settings {given}")
            raise
    fields = {name: _values(info) for name, info in view.settings.fields().items()}

    @hypothesis.settings(
        max_examples=view.tries,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(st.fixed_dictionaries(fields | dict(view.drawn_from)))
    def at_random(given):
        check(view, given)

    at_random()
