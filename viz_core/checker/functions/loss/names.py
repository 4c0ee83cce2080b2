"""What the names in a user's PPO loss say: of its parameters, its results and the function itself."""

import inspect
import re
from collections.abc import Callable
from inspect import Parameter
from typing import Any

from viz_core.checker.functions.binding import Binding, bind, name_of, role_of, signature_of

LOG_PROB = "new log-probabilities"
OLD_LOG_PROB = "old log-probabilities"
PROB = "new probabilities"
OLD_PROB = "old probabilities"
RATIO = "ratio"
LOG_RATIO = "log ratio"
ADVANTAGE = "advantages"
EPSILON = "clip range"
LOWER_EPSILON = "lower clip range"
UPPER_EPSILON = "upper clip range"

EPSILONS = (EPSILON, LOWER_EPSILON, UPPER_EPSILON)
OLD = {LOG_PROB: OLD_LOG_PROB, PROB: OLD_PROB}
SPELLINGS = {
    LOG_PROB: "log_probs logp log_pi lp log_probability log_probabilities log_likelihood",
    OLD_LOG_PROB: "old_log_probs logp_old",
    PROB: "probs pi p probability probabilities",
    OLD_PROB: "old_probs pi_old",
    RATIO: "ratio rho r r_t r_theta prob_ratio probability_ratio policy_ratio "
    "importance_ratio importance_weights likelihood_ratio",
    LOG_RATIO: "log_ratio log_rho log_prob_ratio log_prob_diff logp_diff",
    ADVANTAGE: "advantages adv a a_t a_hat adv_t adv_targ gae advantage_estimates "
    "normalized_advantages normalised_advantages",
    EPSILON: "clip_range clip_eps clip_epsilon clip_coef clip_coeff clip_param clip_ratio eps_clip "
    "epsilon_clip ratio_clip policy_clip ppo_clip ppo_eps ppo_epsilon clip_value clip_val "
    "clip_threshold clipping_epsilon clip epsilon eps ε",
    LOWER_EPSILON: "eps_low epsilon_low clip_eps_low clip_range_low clip_ratio_low",
    UPPER_EPSILON: "eps_high epsilon_high clip_eps_high clip_range_high clip_ratio_high",
}
_OLD = re.compile("old|previous|prev|behaviou?r|stored|sampled?|fixed|rollout", re.IGNORECASE)
_NEW = re.compile("new|current|curr?", re.IGNORECASE)
_FILLER = re.compile("actions?|acts?_|policy|selected|per_token|theta|_a$", re.IGNORECASE)
_WEIGHT = re.compile(r"coef|weight|bonus|beta|alpha|^c_?(\d|ent)", re.IGNORECASE)
_POLICY_LOSS = re.compile("policy|pg|actor|pi|clip|ppo|surr|objective", re.IGNORECASE)
SMALLEST_EPSILON = 1e-4
"""An `eps` whose default is below this guards a division, and is not the clip range."""


def bind_loss(function: Callable[..., Any]) -> Binding:
    parameters = signature_of(function).parameters
    spellings = dict(SPELLINGS)
    marked = _policy_roles(list(parameters))
    others = [name for name, parameter in parameters.items() if _is_no_clip_range(parameter)]
    for role, names in spellings.items():
        kept = [name for name in names.split() if not _is_among(name, [*marked, *others])]
        spellings[role] = " ".join(kept + [name for name in marked if marked[name] == role])

    roles = set(bind(function, spellings).names)
    if roles & {RATIO, LOG_RATIO}:
        return bind(function, spellings, [ADVANTAGE])
    new = PROB if roles & {PROB, OLD_PROB} and LOG_PROB not in roles else LOG_PROB
    old = OLD_PROB if OLD_PROB in roles else OLD_LOG_PROB if OLD_LOG_PROB in roles else OLD[new]
    return bind(function, spellings, [new, old, ADVANTAGE])


def _is_among(name: str, names: list[str]) -> bool:
    return role_of(name, {"found": " ".join(names)}) is not None


def _policy_roles(names: list[str]) -> dict[str, str]:
    """The role of each name that is a policy's probability, with or without a word for its age."""
    kinds = {}
    for name in names:
        bare = _FILLER.sub("", _NEW.sub("", _OLD.sub("", name)))
        if (role := role_of(bare, SPELLINGS)) in OLD:
            kinds[name] = str(role)
    old = [name for name in kinds if _OLD.search(name)]
    if not old and any(map(_NEW.search, kinds)):
        # Beside `newlogprob`, CleanRL's plain `logprobs` are the old ones.
        old = [name for name in kinds if not _NEW.search(name)]
    return {name: OLD[role] if name in old else role for name, role in kinds.items()}


def _is_no_clip_range(parameter: Parameter) -> bool:
    """Whether the default shows that it is something else, as in `eps=1e-8` or `clip=True`."""
    default = parameter.default
    if role_of(parameter.name, SPELLINGS) not in EPSILONS:
        return False
    return isinstance(default, bool) or (
        isinstance(default, float) and 0 < default < SMALLEST_EPSILON
    )


def weights_of_other_terms(binding: Binding) -> tuple[str, ...]:
    """Optional parameters, such as `entropy_coef=0.01`, that may add a term to the loss."""
    return tuple(
        name
        for name, parameter in signature_of(binding.function).parameters.items()
        if isinstance(parameter.default, float) and parameter.default
        if _WEIGHT.search(name) and name not in binding.names.values()
    )


def telling_name(function: Callable[..., Any]) -> str:
    """The function's name. `forward` and `__call__` tell nothing, but their class may."""
    name = name_of(function)
    if inspect.ismethod(function) and name in ("forward", "__call__"):
        return type(function.__self__).__name__
    return name


def claim_of(name: str) -> str | None:
    """ "loss" or "objective", if the name says so. A "surrogate" can be either."""
    words = {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}
    is_loss = any(word.endswith(("loss", "losses")) for word in words)
    is_objective = bool(words & {"objective", "objectives", "obj", "gain"})
    if is_loss == is_objective or words & {"neg", "negative", "negated", "minus"}:
        return None
    return "loss" if is_loss else "objective"


def rank_of_result(key: str) -> int:
    """Among named results, "policy_loss" is looked at before "loss", and that before any other."""
    if "loss" not in key.lower():
        return 2
    return 0 if _POLICY_LOSS.search(key) else 1
