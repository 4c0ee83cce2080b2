"""Call a user's function as it is written: by its own parameter names, on its own kind of array."""

import inspect
import linecache
import re
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from inspect import Parameter, Signature
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from viz_core.errors import Refusal

__tracebackhide__ = True
"""Under pytest, a traceback leaves out this module's frames."""

Spellings = Mapping[str, str]
"""For each role, the names that people give it, separated by spaces and the plainest first."""

NUMPY = "NumPy arrays"
TORCH = "torch tensors"
LISTS = "lists"
WRAP = "wrap the function in a lambda whose parameters have the usual names"
_VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
_AFFIXES = re.compile(r"^(m?b|batch|all)_|_(buf|buffer|batch|list|arr|array|tensor|seq)$")


@dataclass(frozen=True)
class Binding:
    function: Callable[..., Any]
    names: dict[str, str]
    """The parameter that plays each role."""
    signature: Signature | None = None
    """None if the roles are simply passed in their order."""

    def call(self, values: Mapping[str, Any]) -> Any:
        """Pass each role's value. Values of roles that the function lacks are left out."""
        if self.signature is None:
            return self.function(*(values[role] for role in self.names))
        bound = self.signature.bind_partial()
        bound.arguments.update({name: values[role] for role, name in self.names.items()})
        bound.apply_defaults()
        return self.function(*bound.args, **bound.kwargs)

    def crash(self, error: Exception, values: Mapping[str, Any]) -> str:
        """The user's error, their line that raised it, and what had been passed."""
        lines = [f"{type(error).__name__}: {error}"]
        if line := own_line(self.function, error):
            file = _file_of(self.function)
            lines.append(
                f"  at {Path(file).name}, line {line}: {linecache.getline(file, line).strip()}"
            )
        return "\n".join([*lines, f"  given {self.passed(values)}"])

    def passed(self, values: Mapping[str, Any]) -> str:
        return "; ".join(f"{name}: {described(values[role])}" for role, name in self.names.items())


def bind(function: Callable[..., Any], spellings: Spellings, needed: Iterable[str] = ()) -> Binding:
    """Give each parameter the role that its name says.

    One with a default may have any name, and then keeps its default. So does one that a `partial`
    has fixed.
    """
    signature = signature_of(function)
    fixed = function.keywords if isinstance(function, partial) else {}
    rivals: dict[str, list[Parameter]] = {}
    for parameter in signature.parameters.values():
        if parameter.kind in _VARIADIC or parameter.name in fixed:
            continue
        if role := role_of(parameter.name, spellings):
            rivals.setdefault(role, []).append(parameter)
        elif parameter.default is Parameter.empty:
            raise _unknown(parameter.name, spellings)
    for role in needed:
        if role not in rivals:
            raise Refusal(
                f"None of your function's parameters, {signature}, is named as the {role}. Rename "
                f"one, or {WRAP}. These are understood: {', '.join(spellings[role].split())}."
            )
    names = {role: _likeliest(role, found, spellings) for role, found in rivals.items()}
    return Binding(function, names, signature)


def by_position(function: Callable[..., Any], roles: Sequence[str]) -> Binding | None:
    """Pass the roles in this order, whatever the names, if the function takes just so many."""
    try:
        bound = signature_of(function).bind(*roles)
    except TypeError:
        return None
    named = {role: name for name, role in bound.arguments.items() if isinstance(role, str)}
    return Binding(function, {role: named.get(role, role) for role in roles})


def role_of(name: str, spellings: Spellings) -> str | None:
    """Letter case, underscores, a plural and affixes such as `mb_` or `_buf` make no difference."""
    exact = (role for role, names in spellings.items() if name in names.split())
    near = (role for role, names in spellings.items() if _plain(name) in map(_plain, names.split()))
    return next(chain(exact, near), None)


@lru_cache(maxsize=1024)
def _plain(name: str) -> str:
    return _AFFIXES.sub("", name.lower().strip("_")).replace("_", "").removesuffix("s")


def _likeliest(role: str, rivals: list[Parameter], spellings: Spellings) -> str:
    """The one that has no default, or else the one whose name is the plainest for the role."""
    required = [rival.name for rival in rivals if rival.default is Parameter.empty]
    if len(required) > 1:
        raise Refusal(
            f"Your function's parameters {required[0]!r} and {required[1]!r} could both be the "
            f"{role}. Rename one, fix it with functools.partial, or {WRAP}."
        )
    ranked = [_plain(name) for name in spellings[role].split()]
    names = required or [rival.name for rival in rivals]
    return min(names, key=lambda name: ranked.index(_plain(name)))


def _unknown(name: str, spellings: Spellings) -> Refusal:
    if name == "self":
        return Refusal(
            "Your function's parameter 'self' cannot be bound. Give the method of an object, such "
            "as agent.method, and not that of its class."
        )
    known = (f"  {role}: {', '.join(names.split())}" for role, names in spellings.items())
    advice = (
        f"Your function's parameter {name!r} cannot be bound. Rename it, give it a default, fix "
        f"it with functools.partial, or {WRAP}. These names are understood, in any order:"
    )
    return Refusal("\n".join([advice, *known]))


def signature_of(function: Callable[..., Any]) -> Signature:
    if not callable(function):
        raise Refusal(
            f"Give the function itself, without calling it. This is {described(function)}."
        )
    if type(function).__name__ == "ScriptFunction":  # from torch.jit.script
        scripted: Any = function
        return Signature([_scripted(argument) for argument in scripted.schema.arguments])
    try:
        # A torch module's own signature is (*args, **kwargs).
        return inspect.signature(getattr(function, "forward", function))
    except (TypeError, ValueError):
        return Signature([Parameter("arguments", Parameter.VAR_POSITIONAL)])


def _scripted(argument: Any) -> Parameter:
    default = argument.default_value if argument.has_default_value() else Parameter.empty
    return Parameter(argument.name, Parameter.KEYWORD_ONLY, default=default)


def innermost(function: Any) -> Any:
    while isinstance(function, partial):
        function = function.func
    return inspect.unwrap(function)


def name_of(function: Callable[..., Any]) -> str:
    """The function's name or, for an object that is called, that of its class."""
    function = innermost(function)
    return getattr(function, "__name__", type(function).__name__)


def body_of(function: Callable[..., Any]) -> Any:
    """The function or method whose lines run when this is called."""
    function = innermost(function)
    if inspect.isroutine(function):
        return function
    return inspect.unwrap(getattr(function, "forward", function.__call__))


def own_line(function: Callable[..., Any], error: BaseException | None) -> int:
    """The last line of the user's that ran before the error, not one deep in a library; or 0."""
    frames = traceback.walk_tb(error.__traceback__ if error else None)
    file = _file_of(function)
    return [0, *(line for frame, line in frames if frame.f_code.co_filename == file)][-1]


def _file_of(function: Callable[..., Any]) -> str:
    code = getattr(body_of(function), "__code__", None)
    return code.co_filename if code else ""


def converted(value: Any, kind: str) -> Any:
    """A fresh copy of a NumPy array, as that kind. Tensors are float32. Anything else is kept."""
    if not isinstance(value, np.ndarray):
        return value
    if kind == LISTS:
        return value.tolist()
    if kind == NUMPY:
        return value.copy()
    import torch  # It takes seconds to load, so only a function that needs it waits for it.

    return torch.from_numpy(value.astype(np.float32 if value.dtype.kind == "f" else value.dtype))


def changed(used: Mapping[str, Any], fresh: Mapping[str, Any]) -> str | None:
    """The complaint, if an argument that was passed differs from its fresh copy."""
    for role, argument in used.items():
        if not _is_same(argument, fresh[role]):
            container = "list" if isinstance(argument, list) else "array"
            return f"Your function changed its caller's {role} {container}. Work on a copy."
    return None


def _is_same(used: Any, fresh: Any) -> bool:
    if isinstance(fresh, list):
        return len(used) == len(fresh) and all(map(_is_same, used, fresh))
    if hasattr(fresh, "tolist"):
        return hasattr(used, "tolist") and used.tolist() == fresh.tolist()
    return type(used) is type(fresh) and used == fresh


def described(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"a {type(value).__name__} of {len(value)}"
    if hasattr(value, "dtype") and not np.isscalar(value):
        return f"{type(value).__name__} of {value.dtype}, shape {tuple(value.shape)}"
    return repr(value)[:60]
