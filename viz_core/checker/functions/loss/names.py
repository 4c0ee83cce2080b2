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
NEG_LOG_PROB = "new negative log-probabilities"
OLD_NEG_LOG_PROB = "old negative log-probabilities"
RATIO = "ratio"
LOG_RATIO = "log ratio"
ADVANTAGE = "advantages"
EPSILON = "clip range"
LOWER_EPSILON = "lower clip range"
UPPER_EPSILON = "upper clip range"
MASK = "mask"
ENTROPY = "entropy"

CRITIC = {
    "values": "values new_values v value_preds vpred",
    "old values": "old_values values_old old_vpred",
    "returns": "returns ret rewards_to_go value_targets target_values",
}
WEIGHTS = {
    "value loss's weight": "vf_coef vf_coeff value_coef value_coeff value_loss_coef c1",
    "entropy's weight": "ent_coef ent_coeff entropy_coef entropy_coeff entropy_weight c2",
}
ZEROS = {**CRITIC, ENTROPY: "entropy entropies dist_entropy ent", **WEIGHTS}
"""The rest of a full loss. It does not depend on the ratio, and is left out by passing 0."""
EPSILONS = (EPSILON, LOWER_EPSILON, UPPER_EPSILON)
SCALARS = (*EPSILONS, *WEIGHTS, ENTROPY)
OLD = {LOG_PROB: OLD_LOG_PROB, NEG_LOG_PROB: OLD_NEG_LOG_PROB, PROB: OLD_PROB}
AS_LOGS = {PROB: LOG_PROB, OLD_PROB: OLD_LOG_PROB}
SPELLINGS = {
    LOG_PROB: "log_probs logp log_pi lp log_probability log_probabilities log_likelihood",
    OLD_LOG_PROB: "old_log_probs logp_old",
    PROB: "probs pi p probability probabilities",
    OLD_PROB: "old_probs pi_old",
    NEG_LOG_PROB: "neg_log_probs negative_log_probs neglogp neglogpac nll",
    OLD_NEG_LOG_PROB: "old_neg_log_probs old_neglogpac",
    RATIO: "ratio rho r r_t r_theta ratio_t prob_ratio prob_ratios_t probability_ratio policy_ratio "
    "importance_ratio importance_weights likelihood_ratio",
    LOG_RATIO: "log_ratio log_rho log_prob_ratio log_prob_diff logp_diff",
    ADVANTAGE: "advantages adv a a_t a_k a_hat adv_t adv_targ gae advantage_estimates "
    "normalized_advantages normalised_advantages",
    EPSILON: "clip_range clip_eps clip_epsilon clip_coef clip_coeff clip_param clip_ratio eps_clip "
    "epsilon_clip ratio_clip policy_clip ppo_clip ppo_eps ppo_epsilon clip_value clip_val "
    "clip_threshold clipping_epsilon clip epsilon eps ε",
    LOWER_EPSILON: "eps_low epsilon_low clip_eps_low clip_range_low clip_ratio_low clip_low",
    UPPER_EPSILON: "eps_high epsilon_high clip_eps_high clip_range_high clip_ratio_high clip_high",
    MASK: "mask loss_mask padding_mask eos_mask response_mask completion_mask action_mask "
    "attention_mask",
    **ZEROS,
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
    others = [name for name, parameter in parameters.items() if _is_left_alone(parameter)]
    for role, names in spellings.items():
        kept = [name for name in names.split() if not _is_among(name, [*marked, *others])]
        spellings[role] = " ".join(kept + [name for name in marked if marked[name] == role])

    roles = set(bind(function, spellings).names)
    if roles & {RATIO, LOG_RATIO}:
        return bind(function, spellings, [ADVANTAGE])
    new = next((role for role in OLD if role in roles), None)
    old = next((role for role in OLD.values() if role in roles), OLD[new or LOG_PROB])
    new = new or next(role for role in OLD if OLD[role] == old)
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


def _is_left_alone(parameter: Parameter) -> bool:
    """Whether it needs no stand-in, or may be no clip range, as `eps=1e-8` and `clip=True` are."""
    default = parameter.default
    role = role_of(parameter.name, SPELLINGS)
    if role == MASK or role in ZEROS:
        return default is not Parameter.empty
    if role not in EPSILONS:
        return False
    if _is_among(parameter.name, ["clip_low", "clip_high"]):  # these may be 0.8 and 1.2
        return not (isinstance(default, float) and default < 0.5)
    return isinstance(default, bool) or (
        isinstance(default, float) and 0 < default < SMALLEST_EPSILON
    )


def weights_of_other_terms(binding: Binding) -> tuple[str, ...]:
    """Optional parameters, such as `entropy_coef=0.01`, that may add a term to the loss."""
    parameters = signature_of(binding.function).parameters
    return tuple(
        name
        for name in left_at_defaults(binding)
        if _WEIGHT.search(name) and isinstance(parameters[name].default, float)
        if parameters[name].default
    )


def left_at_defaults(binding: Binding) -> list[str]:
    return [
        name
        for name, parameter in signature_of(binding.function).parameters.items()
        if parameter.default is not Parameter.empty and name not in binding.names.values()
    ]


def fixed_mask(binding: Binding) -> str | None:
    """The name of a mask that a `partial` or a default has set to an array."""
    for name, parameter in signature_of(binding.function).parameters.items():
        if role_of(name, SPELLINGS) == MASK and getattr(parameter.default, "ndim", 0) > 0:
            return name
    return None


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
