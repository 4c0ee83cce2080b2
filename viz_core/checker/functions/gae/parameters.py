"""The names that people give the parameters of a GAE function."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from inspect import Parameter
from typing import Any

from viz_core.checker.functions.binding import (
    WRAP,
    Binding,
    bind,
    by_position,
    role_of,
    signature_of,
)
from viz_core.errors import Refusal

__tracebackhide__ = True

SPELLINGS = {
    "reward": "rewards rews rwds r r_t",
    "value": "values vals v v_t v_s v_pred value_preds state_values value_estimates baselines "
    "old_values critic_values",
    "next_value": "next_values next_vals next_v v_next values_next v_tp1 v_ vs_ v_s_ values_ "
    "next_state_values next_value_preds next_v_pred",
    "last_value": "last_values last_val last_v v_last final_values terminal_values "
    "truncation_values bootstrap_values bootstrap",
    "terminated": "terminated terminateds terminals terminations term is_terminal is_terminated dw",
    "truncated": "truncated truncations trunc timeouts time_limits is_truncated",
    "mask": "masks terminal_masks not_dones non_terminals continues alive",
    "done_mask": "done_masks",
    "done": "dones done_flags is_done d",
    "end": "episode_ends ends ended end_flags traj_flags",
    "start": "episode_starts starts is_first firsts",
    "next_done": "next_done last_done next_terminal next_terminated next_episode_start",
    "gamma": "gamma discount discount_factor discount_rate gae_gamma gam γ g",
    "lambda": "lam lambda_ gae_lambda lambda_gae gae_lam lmbda lambd lamda lamb lmb tau gae_tau "
    "gae_param lambda_coefficient gae_coef trace_decay td_lambda λ l",
    "steps": "num_steps n_steps horizon rollout_length T",
    "envs": "num_envs n_envs n_workers",
    "normalise": "normalize normalise normalize_advantages norm_adv",
    "device": "device",
}
FLAGS = ("terminated", "mask", "done_mask", "done", "end", "start")
"""Flags of endings, from the likeliest to mean only a termination to the least likely."""
IN_ORDER = ("reward", "value", "next_value", "terminated", "truncated", "gamma", "lambda")
"""The roles of seven parameters whose names say nothing."""


def bindings(function: Callable[..., Any]) -> list[Binding]:
    """The ways to call a function, the likeliest first: by its names, and in the usual order."""
    in_order = in_order_of(function, IN_ORDER)
    try:
        named = _by_name(function)
    except Refusal:
        if in_order:
            return [in_order]
        raise
    if in_order is None:
        return [named]
    used = {name for role, name in named.names.items() if role != "steps"}
    return [named] if used >= set(in_order.names.values()) else [in_order, named]


def is_in_order(names: Mapping[str, str]) -> bool:
    return tuple(role for role in names if role != "normalise") == IN_ORDER


def in_order_of(function: Callable[..., Any], roles: Sequence[str]) -> Binding | None:
    """By position, unless a parameter's name says that it is something else."""
    binding = by_position(function, roles)
    if binding and all(_may_play(function, *pair) for pair in binding.names.items()):
        return binding
    return None


def _by_name(function: Callable[..., Any]) -> Binding:
    binding = bind(function, SPELLINGS, needed=("reward", "value"))
    parameters = signature_of(function).parameters
    names = dict(binding.names)
    # An optional mask beside other flags is for padding.
    unwanted = ["device", *(["mask"] if len(names.keys() & FLAGS) > 1 else [])]
    for role in names.keys() & unwanted:
        if parameters[names[role]].default is not Parameter.empty:
            del names[role]
    if "normalise" in names and isinstance(parameters[names["normalise"]].default, str):
        del names["normalise"]
    # As in Stable-Baselines3, where `dones` is the row that follows `episode_starts`.
    if names.keys() >= {"start", "done", "last_value"}:
        names.setdefault("next_done", names.pop("done"))
    if not names.keys() & FLAGS and (lone := names.get("truncated", names.get("next_done"))):
        raise Refusal(
            f"Your function takes {lone!r}, but no parameter says where episodes terminate. Name "
            f"one terminated or dones, or {WRAP}."
        )
    return replace(binding, names=names)


def _may_play(function: Callable[..., Any], role: str, name: str) -> bool:
    """Whether the parameter in that role's place could have that role."""
    parameter = signature_of(function).parameters.get(name)
    if parameter and isinstance(parameter.default, bool | str):
        return False
    named = role_of(name, SPELLINGS)
    if named in (None, role) or len(name) <= 2:
        return True
    if role in ("terminated", "truncated"):
        return named in ("done", "end")
    return (role, named) == ("next_value", "last_value")
