"""What a function's own words say it does. Its numbers are held to that."""

import ast
import inspect
import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial, reduce
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np

from viz_core.checker.functions.binding import Binding, body_of, name_of, role_of, signature_of
from viz_core.checker.functions.gae.parameters import FLAGS, SPELLINGS, is_in_order

Quantity = Literal["advantage", "return"]
_WORDS: dict[Quantity, str] = {
    "advantage": r"adv",
    "return": r"return|(^|_)rets?($|_)|target",
}
LARGEST_SIZE = 8192
_BATCHES = re.compile(
    r"""
    \b(n|num)_envs\b
    | \bT,\ ?[BNE]\b | \b[BNE],\ ?T\b  # a shape
    | shape\[-?1\] | size\(-?1\) | \[:,\ (?!None|np.newaxis)  # a second axis
    """,
    re.VERBOSE,
)
_SIZES = {"steps": r"steps|horizon|len|buffer_size|^t$", "envs": r"envs|workers|actors|processes"}


@dataclass(frozen=True)
class Claims:
    hands_back: Quantity | None
    """What a lone result is, if anything says."""
    is_in_name: bool
    """The function's name says that."""
    settings: dict[str, float]
    """Gamma and lambda, where the code fixes them under such a name."""
    sizes: dict[str, int]
    """The number of steps and of environments, where it reads them from elsewhere."""
    literals: frozenset[float]
    """Gamma and lambda, in some order, where they are the code's only two such bare numbers."""
    hinted: frozenset[str]
    """Whether its type hints ask for "lists", "arrays" or both. Tensors count as arrays."""
    is_for_batches: bool
    """It speaks of several environments, or uses a second axis."""


def claims_of(binding: Binding, stated: dict[str, float]) -> Claims:
    """`stated` has the settings that the user says are fixed in it."""
    named = quantity_in(name_of(binding.function))
    found: dict[str, set[Any]] = {role: set() for role in ("gamma", "lambda", "steps", "envs")}
    tree = _source(binding.function)
    for name, number in _named_numbers(binding.function, tree):
        role = _role_of_number(name, number)
        if role and role not in binding.names:
            found[role].add(number)
    single = {role: numbers.pop() for role, numbers in found.items() if len(numbers) == 1}
    single |= {role: value for role, value in stated.items() if role not in binding.names}
    literals = _fractions(tree)
    is_bare = not (single.keys() | binding.names.keys()) & {"gamma", "lambda"}
    return Claims(
        named or _implied(binding),
        named is not None,
        {role: float(single[role]) for role in ("gamma", "lambda") if role in single},
        {role: int(single[role]) for role in _SIZES if single.get(role, np.inf) <= LARGEST_SIZE},
        literals if is_bare and len(literals) == 2 else frozenset(),
        frozenset(_hinted(binding)),
        "envs" in binding.names or bool(found["envs"]) or _speaks_of_batches(binding, tree),
    )


def _hinted(binding: Binding) -> Iterator[str]:
    parameters = signature_of(binding.function).parameters
    for role in ("reward", "value", *FLAGS, "truncated"):
        if parameter := parameters.get(binding.names.get(role, "")):
            hint = str(parameter.annotation).lower()
            if "list" in hint:
                yield "lists"
            elif "array" in hint or "tensor" in hint:
                yield "arrays"


def _speaks_of_batches(binding: Binding, tree: ast.Module) -> bool:
    words = f"{binding.signature} {body_of(binding.function).__doc__} {ast.unparse(tree)}"
    return bool(_BATCHES.search(words))


def _role_of_number(name: str, number: Any) -> str | None:
    if isinstance(number, Integral) and int(number) > 1:
        return next(
            (role for role, words in _SIZES.items() if re.search(words, name.lower())), None
        )
    # Names such as `discount` and `g` are also given to products and to running sums.
    role = role_of(name, SPELLINGS)
    is_setting = role in ("gamma", "lambda") and re.search("gam|lam|lmb|tau", name.lower())
    return role if is_setting and 0 <= number <= 1 else None


def quantities_in(*names: str) -> list[Quantity]:
    return [
        quantity
        for quantity, pattern in _WORDS.items()
        if any(re.search(pattern, name.lower()) for name in names)
    ]


def quantity_in(name: str) -> Quantity | None:
    found = quantities_in(name)
    return found[0] if len(found) == 1 else None


def _implied(binding: Binding) -> Quantity | None:
    """`gae` stands for advantages, but a much-copied `compute_gae` builds and hands back `returns`.
    Its variables tell the two apart, or failing that its parameters."""
    if is_in_order(binding.names):
        return "advantage"
    code = getattr(body_of(binding.function), "__code__", None)
    variables = quantities_in(*code.co_varnames[code.co_argcount :]) if code else []
    if variables:
        return variables[0] if len(variables) == 1 else None
    is_that_one = binding.names.keys() >= {"next_value", "mask"}
    return "advantage" if "gae" in name_of(binding.function).lower() and not is_that_one else None


def _source(function: Callable[..., Any]) -> ast.Module:
    """The statements of its body. There are none to read at a prompt, or for a lambda."""
    with suppress(OSError, TypeError, SyntaxError):
        body = body_of(function)
        definition = ast.parse(textwrap.dedent(inspect.getsource(body))).body[0]
        if isinstance(definition, ast.FunctionDef) and definition.name == body.__name__:
            return ast.Module(definition.body, [])
    return ast.Module([], [])


def _named_numbers(function: Callable[..., Any], tree: ast.Module) -> Iterator[tuple[str, Any]]:
    """Numbers that a `partial` fixes, that the code assigns once, or that it reads from outside."""
    fixed = function.keywords if isinstance(function, partial) else {}
    pairs = [*fixed.items(), *_assigned_once(tree)]
    with suppress(TypeError, ValueError):
        outside = inspect.getclosurevars(body_of(function))
        called = function.func if isinstance(function, partial) else function
        owner = getattr(called, "__self__", called)
        pairs += _read(tree, {**outside.globals, **outside.nonlocals, "self": owner})
        # Code that takes gamma from its object should not ignore the lambda beside it.
        if "self.gamma" in ast.unparse(tree) and not _fractions(tree):
            named = {role_of(name, SPELLINGS) for name, _ in pairs}
            beside = (pair for pair in vars(owner).items() if "lam" in pair[0])
            pairs += () if "lambda" in named else beside
    return ((name, number) for name, number in pairs if isinstance(number, Real))


def _fractions(tree: ast.Module) -> frozenset[float]:
    """The bare numbers that could be a gamma or a lambda."""
    constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return frozenset(each for each in constants if isinstance(each, float) and 0.5 < each < 1)


def _read(tree: ast.Module, scope: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Such as `GAMMA`, `self.gamma` and `self.config.gamma`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Name | ast.Attribute):
            first, *rest = path = ast.unparse(node).split(".")
            if first in scope and not path[-1].startswith("__"):
                with suppress(Exception):  # a property may raise anything
                    yield path[-1], reduce(getattr, rest, scope[first])


def _assigned_once(tree: ast.Module) -> Iterator[tuple[str, Any]]:
    """Such as `gamma = 0.99` and `gamma, lam = 0.99, 0.95`."""
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    stores = Counter(name.id for name in names if isinstance(name.ctx, ast.Store))
    for node in tree.body:
        if isinstance(node, ast.Assign):
            targets = getattr(node.targets[0], "elts", node.targets)
            values = getattr(node.value, "elts", [node.value])
            for target, value in zip(targets, values, strict=False):
                is_once = isinstance(target, ast.Name) and stores[target.id] == 1
                if is_once and isinstance(value, ast.Constant):
                    yield ast.unparse(target), value.value
