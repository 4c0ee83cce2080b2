"""A visitor's runs: listed, reopened and downloaded."""

from collections.abc import Mapping

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from viz_core.lessons.train import curves, run_names
from viz_core.runs import files
from viz_core.runs.live_run import LiveRun
from viz_core.ui.lab import lab
from viz_core.ui.markup import Node, button, file_picker, icon, menu, tag
from viz_core.ui.training.source import link_to


def names(runs: Mapping[str, LiveRun]) -> list[str]:
    return run_names.names([(live.number, live.parent, live.run.plan) for live in runs.values()])


def listing(runs: Mapping[str, LiveRun], open_id: str | None) -> Node:
    """The newest first."""
    rows = []
    for (run_id, live), name in zip(runs.items(), names(runs), strict=True):
        run, status = lab().snapshot(live)
        reopen = button(name, link_to(run_id, run.settings), class_="quiet", data_reveal=True)
        downloads = _downloads(run_id, live, "Run", "Curves", f" of run {live.number}")
        rows.append(
            tag(
                "li",
                reopen,
                tag("span", "Training" if status == "running" else curves.standing(run, status)),
                *downloads,
                aria_current="true" if run_id == open_id else None,
                data_key=run_id,
            )
        )
    kept = f"The server keeps {lab().host.max_runs_each} for you while you are here."
    heading = tag("header", tag("h2", "Your runs"), tag("small", kept))
    return tag(
        "section", heading, tag("ul", *reversed(rows)), class_="shelf", aria_label="Your runs"
    )


def file_menu(run_id: str, live: LiveRun | None) -> Node:
    downloads = []
    if live:
        downloads = _downloads(run_id, live, "Download this run", "Download its curves as CSV")
    opener = file_picker("Open a saved run", "open", lab().host.max_upload_mb, data_key="open")
    return menu("File", "folder_open", *downloads, opener)


def _downloads(run_id: str, live: LiveRun, run: str, table: str, whose: str = "") -> list[Node]:
    """A branch that is still rebuilding its first policy has nothing to save yet."""
    return [
        tag(
            "a",
            icon("download"),
            label,
            href=f"lens-file/{run_id}/{kind}",
            download=True,
            aria_label=label + whose,
        )
        for label, kind in ((run, "lens"), (table, "csv"))
        if live.run.policy
    ]


def download(request: Request) -> Response:
    live, kind = lab().find(request.path_params["run"]), request.path_params["kind"]
    if not live or not live.run.policy or kind not in ("lens", "csv"):
        return PlainTextResponse("That run is no longer here.", 404)
    run = live.run
    name = f"{run_names.file_stem(live.number, run.plan)}.{kind}"
    headers = {"Content-Disposition": f'attachment; filename="{name}"', "Cache-Control": "no-store"}
    if kind == "csv":
        return Response(files.curves_csv(run), 200, headers, "text/csv")
    return Response(files.to_bytes(run), 200, headers, "application/octet-stream")
