"""The tasks that the page offers: each is the `TASK` of a module here."""

from importlib import import_module
from pkgutil import iter_modules

from viz_core.tasks.task import Goal, Task

__all__ = ["TASKS", "Goal", "Task"]

_modules = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
_found = [module.TASK for module in _modules if hasattr(module, "TASK")]
TASKS: dict[str, Task] = {task.env: task for task in sorted(_found, key=lambda task: task.place)}
