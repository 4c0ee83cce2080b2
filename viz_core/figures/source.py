"""Cut functions out of their modules, as a script that runs when it is copied."""

import ast
import io
import sys
import textwrap
import tokenize
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

Shown = Callable[..., Any] | str
"""A function, method or class, or its name as "module:name" or "module:Class.method".

What is named is read without being imported, and so is its torch.
"""
Definition = ast.FunctionDef | ast.ClassDef
WIDTH = 76
"""How many characters fit on a line of the source pane, on a 1280 by 720 screen."""


def script(shown: Sequence[Shown]) -> tuple[list[str], list[str]]:
    """The lines that import and set what the code needs, and the code's own, as on a blackboard.

    Docstrings and type annotations are left out. Everything else is as it stands in the module.
    """
    code: list[str] = []
    modules: dict[str, str] = {}
    open_class = ""
    for each in shown:
        path = each if isinstance(each, str) else f"{each.__module__}:{each.__qualname__}"
        module, name = path.split(":")
        owner, _, name = name.rpartition(".")
        spec: Any = find_spec(module)
        text = Path(spec.origin).read_text(encoding="utf-8")
        modules[module] = text
        lines = text.splitlines()
        scope: Any = ast.parse(text)
        code.append("")
        if owner:
            scope = _find(scope, owner)
        if owner and owner != open_class:
            code.append(lines[scope.lineno - 1])
        open_class = owner
        own = "\n".join(_own_lines(_find(scope, name), lines))
        code += (own if owner else textwrap.dedent(own)).splitlines()
    return _preamble(ast.parse("\n".join(code)), modules), code[1:]


class Statement(NamedTuple):
    """Lines that are read as one: a statement, a block's header, a comment or a blank line."""

    lines: range
    introduces: bool
    """Whether it belongs with what follows, as a header, a decorator and a comment do."""


def statements(lines: Sequence[str]) -> Iterator[Statement]:
    """A script's lines, counted from 0 and grouped as Python's own tokenizer groups them."""
    script = io.StringIO("".join(f"{line}\n" for line in lines))
    first = 0
    words: list[str] = []
    for token in tokenize.generate_tokens(script.readline):
        if token.type == tokenize.NEWLINE:
            introduces = words[0] == "@" or words[-1] == ":"
        elif token.type == tokenize.NL and not words:
            introduces = bool(token.line.strip())
        else:
            if token.type != tokenize.COMMENT and token.string.strip():
                words.append(token.string)
            continue
        end = token.start[0]  # the tokenizer counts from 1
        yield Statement(range(first, end), introduces)
        first = end
        words = []


def _find(scope: ast.AST, name: str) -> Definition:
    return next(n for n in ast.walk(scope) if isinstance(n, Definition) and n.name == name)


def _own_lines(definition: Definition, lines: list[str]) -> list[str]:
    first = min(node.lineno for node in (definition, *definition.decorator_list))
    kept = {number: lines[number - 1] for number in _span(first, definition)}
    for node in ast.walk(definition):
        if isinstance(node, Definition) and ast.get_docstring(node):
            for number in _span(node.body[0].lineno, node.body[0]):
                del kept[number]
        if isinstance(node, ast.FunctionDef) and node.returns:
            for number in _span(node.lineno + 1, node.returns):
                del kept[number]
            kept[node.lineno] = _untyped_signature(node)
        if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Attribute):
            annotation = f": {ast.unparse(node.annotation)} = "
            kept[node.lineno] = kept[node.lineno].replace(annotation, " = ", 1)
    return list(kept.values())


def _span(first: int, last: ast.stmt | ast.expr) -> range:
    """The numbers of the lines from `first` to the end of `last`."""
    return range(first, (last.end_lineno or last.lineno) + 1)


def _untyped_signature(function: ast.FunctionDef) -> str:
    for node in ast.walk(function.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    indent = " " * function.col_offset
    return f"{indent}def {function.name}({ast.unparse(function.args)}):"


def _preamble(code: ast.Module, modules: dict[str, str]) -> list[str]:
    """Imports for the names that the code uses. Constants are written out, to be read."""
    needed = {node.id for node in ast.walk(code) if isinstance(node, ast.Name)}
    needed -= {node.name for node in code.body if isinstance(node, Definition)}
    imports: list[str] = []
    constants: list[str] = []
    taken_from: dict[str, list[str]] = defaultdict(list)
    for module, text in modules.items():
        for name, statement in _bindings(ast.parse(text)):
            if name not in needed:
                continue
            needed.remove(name)
            if isinstance(statement, ast.Import):
                imports.append(ast.unparse(statement))
            elif isinstance(statement, ast.ImportFrom):
                taken_from[str(statement.module)].append(_as_imported(name, statement))
            elif _is_constant(statement):
                constants += str(ast.get_source_segment(text, statement)).splitlines()
            else:
                taken_from[module].append(name)
    for module in sorted(taken_from, key=lambda m: m.split(".")[0] not in sys.stdlib_module_names):
        imports += _from_imports(module, sorted(taken_from[module]))
    return imports + list(dict.fromkeys(constants))


def _from_imports(module: str, names: list[str]) -> list[str]:
    """One line if that fits the pane, or else a line for each name."""
    together = f"from {module} import {', '.join(names)}"
    if len(together) <= WIDTH:
        return [together]
    return [f"from {module} import {name}" for name in names]


def _as_imported(name: str, statement: ast.ImportFrom) -> str:
    return next(ast.unparse(each) for each in statement.names if name == (each.asname or each.name))


def _is_constant(statement: ast.stmt) -> bool:
    if not isinstance(statement, ast.Assign):
        return False
    return not any(isinstance(node, ast.Name) for node in ast.walk(statement.value))


def _bindings(module: ast.Module) -> Iterator[tuple[str, ast.stmt]]:
    """Each name that a module defines, with the statement that defines it."""
    for statement in module.body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            names = [each.asname or each.name for each in statement.names]
        elif isinstance(statement, Definition):
            names = [statement.name]
        else:
            found = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
            names = [node.id for node in found if isinstance(node.ctx, ast.Store)]
        for name in names:
            yield name, statement
