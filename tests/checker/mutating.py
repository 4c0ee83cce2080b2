"""Every way to change one operator, index, mask or constant in a module's source."""

import ast
import copy
import inspect
import linecache
from types import ModuleType

OPERATORS = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add, ast.Mult],
    ast.Mult: [ast.Add, ast.Sub, ast.Div],
    ast.Div: [ast.Mult],
    ast.BitOr: [ast.BitAnd, ast.BitXor],
    ast.Or: [ast.And],
    ast.Eq: [ast.NotEq, ast.Lt, ast.Gt],
    ast.Lt: [ast.LtE, ast.GtE, ast.NotEq],
}
MASKS = {"terminated", "truncated", "dones", "done", "terminals", "masks", "terminal_masks"}
MASKS |= {"next_done", "alive", "keep", "goes_on"}
SETTINGS = {"gamma", "discount", "discount_factor", "lam", "lambda_", "gae_lambda", "tau"}
SETTINGS |= {"gae_param", "lambda_coefficient"}


def _name(node):
    node = node.value if isinstance(node, ast.Subscript) else node
    return getattr(node, "id", getattr(node, "attr", None))


def _replacements(node, parent):
    """The source of each expression that may stand in for this one."""
    text = ast.unparse(node)
    if isinstance(node, ast.BinOp | ast.BoolOp):
        for operator in OPERATORS.get(type(node.op), []):
            other = copy.copy(node)
            other.op = operator()
            yield ast.unparse(other)
    if isinstance(node, ast.Compare):
        for operator in OPERATORS.get(type(node.ops[0]), []):
            yield ast.unparse(ast.Compare(node.left, [operator()], node.comparators))
    if isinstance(node, ast.UnaryOp):
        yield ast.unparse(node.operand)
    if isinstance(node, ast.Constant) and type(node.value) in (int, float):
        yield from (repr(node.value + 1), repr(node.value - 1))
    is_index = isinstance(parent, ast.Tuple) or node is getattr(parent, "slice", None)
    if is_index and text in ("t", "i"):
        yield from (f"{text} + 1", f"{text} - 1", "0", "-1")
    is_whole = not (isinstance(parent, ast.Subscript) and node is parent.value)
    if is_whole and isinstance(getattr(node, "ctx", None), ast.Load):
        if _name(node) in MASKS:
            yield from (f"{text} == 0", f"{text} > 1", f"{text} >= 0")
            if _name(node) in ("terminated", "truncated"):
                other = "truncated" if _name(node) == "terminated" else "terminated"
                yield text.replace(_name(node), other)
        if _name(node) in SETTINGS:
            yield from ("1.0", f"{text} ** 2")


def mutants(module):
    """Each mutant as a module of its own, with the line that was changed."""
    source = inspect.getsource(module)
    lines = source.splitlines()
    for parent in ast.walk(ast.parse(source)):
        for node in ast.iter_child_nodes(parent):
            for replacement in _replacements(node, parent) if isinstance(node, ast.expr) else ():
                line = lines[node.lineno - 1]
                after = lines[node.end_lineno - 1][node.end_col_offset :]
                line = f"{line[: node.col_offset]}({replacement}){after}"
                changed = [*lines[: node.lineno - 1], line, *lines[node.end_lineno :]]
                yield _loaded("\n".join(changed)), line.strip()


def _loaded(source):
    name = f"<mutant {hash(source)}>"
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    module = ModuleType(name)
    exec(compile(source, name, "exec"), vars(module))
    return module
