"""Tell a run that goes badly why, in terms of its own curves.

What the curves show is stated as a fact. A setting is named only if it would have that effect, and
is on that side of the task's default, which is known to learn the task.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from viz_core.lessons.train import symptoms
from viz_core.lessons.train.symptoms import FEWEST_UPDATES, Stretch
from viz_core.numerals import counted, exact, num
from viz_core.ppo.hyperparameters import Hyperparameters
from viz_core.runs.run import Run
from viz_core.runs.settings import TrainSettings
from viz_core.settings import control_of

SMALL_BATCH = 64
NARROW = 8
NAMES = {
    "learning_rate": "a learning rate",
    "epsilon": "an ε",
    "epochs": "a number of epochs",
    "kl_target": "a KL target",
    "c1": "a critic weight c₁",
    "c2": "an entropy weight c₂",
    "gamma": "a γ",
    "lambda": "a λ",
    "width": "a width",
    "steps": "a step budget",
}


class Diagnosis(NamedTuple):
    kind: str
    says: str
    advice: str = ""
    """What to try, if a setting is under suspicion."""
    cited: tuple[str, ...] = ()
    """The diagnostic curves that it quotes."""
    otherwise: str = ""
    """What to try if none is."""

    @property
    def text(self) -> str:
        advice = self.advice or self.otherwise
        return f"{self.says} Try {advice}." if advice else self.says


def diagnose(run: Run, state: str) -> Diagnosis | None:
    """`state` is a `LiveRun`'s status. While it runs, only what has plainly gone wrong is told."""
    stretch = Stretch(run)
    if not len(stretch):
        return None
    if run.solved:
        has_fallen = symptoms.fall(stretch) and not _meets_its_goal(run)
        return next(_plain_faults(stretch), None) if has_fallen else None
    if state == "running":
        return next(_plain_faults(stretch), None)
    found = [*_plain_faults(stretch), *_likely_faults(stretch, is_over=state == "finished")]
    if run.problem:  # that is told already, and only large steps can explain it
        return next((each for each in found if each.kind == "too large"), None)
    with_a_cause = [each for each in found if each.advice]
    return next(iter(with_a_cause or found), None) or _no_fault(stretch, state)


def _meets_its_goal(run: Run) -> bool:
    return bool(run.goal.reached(run.curves["episodes"][-1], run.curves["mean_return"][-1]))


def _plain_faults(stretch: Stretch) -> Iterator[Diagnosis]:
    settings = stretch.run.settings
    if seen := symptoms.wreck(stretch):
        cited = ("approx_kl", "entropy") if "entropy" in seen else ("approx_kl",)
        says = f"The steps were too large: {seen}."
        yield Diagnosis("too large", says, _smaller_steps(settings), cited, "a lower learning rate")
    if (seen := symptoms.tiny_kl(stretch)) and (advice := _larger_steps(settings)):
        yield Diagnosis("too timid", f"The steps are timid: {seen}.", advice, ("approx_kl",))
    if (seen := symptoms.full_entropy(stretch)) and settings.c2 >= 0.2:
        says = f"The policy stays undecided: {seen}. The entropy bonus pays it for that."
        yield Diagnosis("undecided", says, _lower(settings, "c2"), ("entropy",))


def _likely_faults(stretch: Stretch, is_over: bool) -> Iterator[Diagnosis]:
    """A healthy run shows some of these on its way, so they wait until its budget is spent."""
    settings = stretch.run.settings
    rising = symptoms.rise(stretch)
    if seen := symptoms.kl_jump(stretch):
        says = f"Some steps were very large: {seen}."
        if rising:
            says += f" Even so, {rising}."
        yield Diagnosis(
            "too large", says, _smaller_steps(settings), ("approx_kl",), "a lower learning rate"
        )
    if rising and is_over:
        says = f"It was still improving when its steps ran out: {rising}."
        yield Diagnosis("still improving", says, "a larger step budget (under More)")
    if rising or not (is_over or len(stretch) >= 3 * FEWEST_UPDATES):
        return
    faults = [*_stalls(stretch), *_doubtful_settings(stretch)]
    yield from (fault for fault in faults if is_over or fault.advice)


def _stalls(stretch: Stretch) -> Iterator[Diagnosis]:
    settings = stretch.run.settings
    if seen := symptoms.flat_return(stretch):
        says = f"It has found no way to earn more reward: {seen}."
        yield Diagnosis("no reward", says, otherwise="a larger step budget, or another seed")
    if seen := symptoms.lost_entropy(stretch):
        says = f"The policy made up its mind before it had solved the task: {seen}."
        advice = _higher(settings, "c2") or _smaller_steps(settings)
        yield Diagnosis("settled early", says, advice, ("entropy",), "a larger entropy weight c₂")
    if seen := symptoms.fall(stretch):
        says = f"It lost much of what it had learned: {seen}."
        otherwise = _default_again(settings) or "another seed, or a lower learning rate"
        yield Diagnosis("fell back", says, otherwise=otherwise)
    if seen := symptoms.blind_critic(stretch):
        says = f"The critic foresees almost nothing: {seen}."
        wider = _higher(settings, "width") if settings.width < NARROW else ""
        advice = _higher(settings, "c1") or wider
        otherwise = _default_again(settings) or "another seed"
        yield Diagnosis("blind critic", says, advice, ("explained_variance",), otherwise)
    if seen := symptoms.tiny_kl(stretch):
        says = f"The policy moves slowly: {seen}."
        yield Diagnosis("too timid", says, "", ("approx_kl",), "a higher learning rate")


def _doubtful_settings(stretch: Stretch) -> Iterator[Diagnosis]:
    """These leave no mark of their own on the curves, so they are only offered as possible."""
    settings = stretch.run.settings
    stands = f"The return stands at {num(stretch['mean_return'][-1])}."
    if np.isnan(stretch["mean_return"][-1]) or stretch.run.goal.threshold is None:
        return
    if settings.gamma <= 0.8:
        weight = f"a reward 10 steps ahead has a weight of {num(settings.gamma**10, 2)}"
        says = f"{stands} It may be short-sighted: at γ = {exact(settings.gamma)}, {weight}."
        yield Diagnosis("short-sighted", says, _higher(settings, "gamma"))
    if settings.lambda_ <= 0.3 and "lambda" not in settings.unused:
        says = f"{stands} At λ = {exact(settings.lambda_)}, the critic's errors may mislead it."
        yield Diagnosis("short trace", says, _higher(settings, "lambda"))
    if settings.c1 == 0 and settings.has_critic:
        says = f"{stands} At c₁ = 0 the critic learns nothing, so its values may mislead it."
        yield Diagnosis("blind critic", says, _higher(settings, "c1"))
    if settings.width < NARROW:
        says = f"{stands} A network of width {settings.width} may be too small for this task."
        yield Diagnosis("narrow", says, _higher(settings, "width"))


def _no_fault(stretch: Stretch, state: str) -> Diagnosis:
    settings = stretch.run.settings
    if rising := symptoms.rise(stretch):
        return Diagnosis("rising", f"It is learning: {rising}.")
    is_early = len(stretch) < FEWEST_UPDATES
    if is_early and state == "finished":
        since = " since it branched" if stretch.run.plan.fork else ""
        says = f"It has had {counted(len(stretch), 'update')}{since}, too few to judge it by."
        return Diagnosis("too early", says, "a larger step budget (under More)")
    if is_early:
        return Diagnosis("too early", "It is too early to say how this run is going.")
    if not stretch["episodes"][-1]:
        return Diagnosis("too early", "No episode has ended, so there is no return to judge it by.")
    if state != "finished" or stretch.run.goal.threshold is None:
        return Diagnosis("no fault", "The curves show no clear fault so far.")
    advice = "another seed, or a larger step budget"
    if settings.objective != "clip":
        advice = "the objective Clip, or a larger step budget"
    advice = _higher(settings, "steps") or _default_again(settings) or advice
    return Diagnosis("no fault", "The curves show no clear reason why it fell short.", advice)


def _smaller_steps(settings: TrainSettings) -> str:
    if advice := _lower(settings, "learning_rate"):
        # The task's default is known to suit PPO, and may be far too low for REINFORCE.
        return "a lower learning rate" if settings.is_reinforce else advice
    if settings.envs * settings.horizon < SMALL_BATCH:
        return "a larger batch, with more environments or steps per batch"
    if settings.objective == "penalty":
        return _lower(settings, "kl_target")
    if settings.objective != "clip":
        return "a lower learning rate, or the objective Clip"
    return _lower(settings, "epsilon") or _lower(settings, "epochs")


def _larger_steps(settings: TrainSettings) -> str:
    limit = {"clip": "epsilon", "penalty": "kl_target"}.get(settings.objective)
    return _higher(settings, "learning_rate") or (_higher(settings, limit) if limit else "")


def _default_again(settings: TrainSettings) -> str:
    """Where the curves point to no cause: the one setting of the learner that was changed, if any."""
    aside = ("seed", "steps", "objective", *settings.unused)
    changed = [
        name
        for name in settings.changes()
        if name in Hyperparameters.fields() and name not in aside
    ]
    if len(changed) != 1:
        return ""
    return f"putting “{control_of(settings.fields()[changed[0]]).label}” back to its default"


def _lower(settings: TrainSettings, name: str) -> str:
    """Advice to lower a setting, if it is at least twice the task's default."""
    usual = TrainSettings(env=settings.env).value(name)
    value = settings.value(name)
    return _nearer(name, usual) if value > usual and value >= 2 * usual else ""


def _higher(settings: TrainSettings, name: str) -> str:
    """Advice to raise a setting, if it is well under the task's default."""
    usual = TrainSettings(env=settings.env).value(name)
    most = usual - 0.1 if name in ("gamma", "lambda") else usual / 2
    value = settings.value(name)
    return _nearer(name, usual) if value < usual and value <= most else ""


def _nearer(name: str, usual: float) -> str:
    return f"{NAMES[name]} nearer {exact(usual)}"
