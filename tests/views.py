"""A link to every view that the lessons declare, and to the home page."""

from viz_core.lessons.declaration import View
from viz_core.lessons.registry import links

VIEWS = ["/", *links()]
PLAIN_VIEWS = [link for link, view in links().items() if isinstance(view, View)]
"""Those that are functions of their settings alone."""
