"""The ways in which a user's PPO loss may be meant to be called, the likeliest first."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from array_api_compat import is_torch_array

from viz_core.checker.functions.binding import NUMPY, TORCH, Binding
from viz_core.checker.functions.loss import names
from viz_core.checker.functions.loss.calls import KINDS, NUMBERS, Call, Crash, Place, as_floats
from viz_core.checker.functions.loss.probe import SCOUT
from viz_core.errors import Refusal


def readings(binding: Binding, like: Mapping[str, Any]) -> Iterator[Call]:
    """Each that runs. With the user's own arguments to go by, the shapes are not in question."""
    if mask := names.fixed_mask(binding):
        raise Crash(
            f"Your function's {mask} has a fixed size, but batches of several sizes are tried. "
            "Leave it as a required parameter, and it is given all ones."
        )
    examples = _by_role(binding, like)
    old = [examples.get(role) for role in names.OLD.values()]
    has_graph = any(getattr(example, "requires_grad", False) for example in old)
    kinds = (TORCH,) if any(map(is_torch_array, examples.values())) else KINDS
    has_probs = binding.names.keys() & {names.PROB, names.OLD_PROB}
    weights = names.weights_of_other_terms(binding)
    crashes: list[list[str]] = []
    options = list(
        product(
            [_columns_in(examples, binding)] if examples else _usual_columns(binding),
            [False, True] if has_probs else [False],
            [(), weights] if weights else [()],
        )
    )
    for columns, probs_are_logs, zeroed in options:
        call = Call(binding, NUMPY, columns, probs_are_logs, zeroed, has_graph)
        running, errors = _on_its_own_kind(call, kinds)
        if running:
            yield running
        else:
            crashes.append(errors)
    if len(crashes) == len(options):
        raise Crash("\n".join(["Your function raised an error on every try.", *crashes[0]]))


def _on_its_own_kind(call: Call, kinds: tuple[str, ...]) -> tuple[Call | None, list[str]]:
    """The call with the first kind of array that suits the function, and the errors on the way."""
    errors = []
    makes_tensors = None
    for kind in kinds:
        if kind == NUMBERS and call.columns:
            continue
        attempt = replace(call, kind=kind)
        try:
            results = attempt.results(SCOUT)
        except Crash as crash:
            if kind in (NUMPY, TORCH):
                errors.append(str(crash))
            continue
        if kind == TORCH or not any(map(_holds_tensor, results.values())):
            return attempt, errors
        makes_tensors = makes_tensors or attempt
    return makes_tensors, errors


def _holds_tensor(result: Any) -> bool:
    return is_torch_array(result[0] if isinstance(result, list) else result)


def _usual_columns(binding: Binding) -> list[frozenset[str]]:
    arrays = frozenset(binding.names) - set(names.SCALARS)
    advantage = frozenset([names.ADVANTAGE])
    return [frozenset(), arrays, arrays - advantage, advantage]


def _by_role(binding: Binding, like: Mapping[str, Any]) -> dict[str, Any]:
    roles = {name: role for role, name in binding.names.items()}
    if not isinstance(like, Mapping):
        raise Refusal("like must be a dictionary from your parameters' names to their arguments.")
    for name in like:
        if name not in roles:
            raise Refusal(f"like has {name!r}, which is not one of {', '.join(roles)}.")
    return {roles[name]: like[name] for name in like if roles[name] not in names.SCALARS}


def _columns_in(examples: Mapping[str, Any], binding: Binding) -> frozenset[str]:
    shapes = {role: tuple(np.shape(example)) for role, example in examples.items()}
    for role, shape in shapes.items():
        if not shape or shape[1:] not in ((), (1,)):
            raise Refusal(
                f"like has {binding.names[role]} of shape {shape}. Only (N,) and (N, 1) can be "
                "followed."
            )
    if missing := sorted(binding.names.keys() - {*shapes, *names.SCALARS}):
        raise Refusal(
            f"like lacks {binding.names[missing[0]]!r}. Give every array, since their shapes "
            "only make sense together."
        )
    return frozenset(role for role, shape in shapes.items() if len(shape) == 2)


def places_of_the_loss(call: Call) -> list[Place]:
    """The results that can be it. Statistics such as the KL do not depend on the advantages."""
    results = {place: as_floats(value) for place, value in call.results(SCOUT).items()}
    if not results:
        raise Refusal("Your function must return the loss: alone, or in a tuple or a dictionary.")
    opposite = call.results(SCOUT._replace(advantage=-SCOUT.advantage))

    def rank(place: Place) -> tuple[bool, int, int, bool]:
        ignores_advantages = np.array_equal(results[place], as_floats(opposite.get(place, np.nan)))
        by_name = names.rank_of_result(str(place[-1:]))
        return ignores_advantages, len(place), by_name, results[place].size > 1

    best = min(map(rank, results))
    return [place for place in results if rank(place) == best]
