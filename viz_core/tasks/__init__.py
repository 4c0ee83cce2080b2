"""The tasks that the page offers: each module here, task.py aside, declares one as `TASK`."""

from importlib import import_module
from pkgutil import iter_modules

from viz_core.tasks.task import Goal, Task

__all__ = ["TASKS", "Goal", "Task"]

_names = (module.name for module in iter_modules(__path__) if module.name != "task")
_found = [import_module(f"{__name__}.{name}").TASK for name in _names]
TASKS: dict[str, Task] = {task.env: task for task in sorted(_found, key=lambda task: task.place)}
