"""Start the app, from a checkout or from an installed package."""

from pathlib import Path

from streamlit.web.cli import main as streamlit

from viz_core.jobs.host import read_host
from viz_core.ui.network import EVERYWHERE

PACKAGE = Path(__file__).parent.parent


def serve(host: str | None, port: int | None) -> None:
    # A wheel carries the app inside the package; a checkout has it one folder up.
    site = PACKAGE / "site" if (PACKAGE / "site").is_dir() else PACKAGE.parent
    read_host()  # a bad setting is named now, not once the server is up
    chosen = {"--server.address": host, "--server.port": port}
    chosen["--browser.serverAddress"] = None if host in EVERYWHERE else host
    flags = [f"{flag}={value}" for flag, value in chosen.items() if value is not None]
    streamlit(["run", str(site / "app.py"), *flags], prog_name="streamlit")
