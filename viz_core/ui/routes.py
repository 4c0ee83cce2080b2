"""Everything that the server answers beside Streamlit's own pages."""

from functools import partial

from starlette.routing import BaseRoute, Route, WebSocketRoute

from viz_core.ui import assets, figure_server, host_link, living_loop, sharing, uploads
from viz_core.ui.actions import Action, perform
from viz_core.ui.training import actions, driving, shelf

ACTIONS: dict[str, Action] = {"share": sharing.share, "check": uploads.keep, **actions.ACTIONS}


def routes() -> list[BaseRoute]:
    """At the root, and under whatever sub-path a proxy serves."""
    act = partial(perform, ACTIONS)
    return [
        route
        for base in ("", "/{base:path}")
        for route in (
            Route(base + "/lens-assets/{version}/{name:path}", assets.serve),
            Route(base + "/lens-act/{action}", act, methods=["POST"], name="act"),
            Route(f"{base}/{host_link.PATH}/{{key}}", host_link.welcome),
            Route(base + "/lens-loop", living_loop.serve),
            Route(base + "/lens-file/probe.csv", uploads.probe_file),
            Route(base + "/lens-file/{run}/{kind}", shelf.download),
            WebSocketRoute(base + "/lens-figures", figure_server.serve),
            WebSocketRoute(base + "/lens-drive/{ticket}", driving.race),
        )
    ]
