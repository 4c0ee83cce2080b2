"""Set up a virtual environment in the checkout, then start the app or run every check.

python scripts/run.py start [--port N] [--host H]
python scripts/run.py test [pytest arguments]
"""

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
# The programs that the tests drive, and the Debian package of each.
PROGRAMS = {
    "chromium": "chromium",
    "firefox-esr": "firefox-esr",
    "WebKitWebDriver": "webkit2gtk-driver",
    "Xvfb": "xvfb",
    "nginx": "nginx",
}


def call(*command: str | Path) -> None:
    if code := subprocess.call(command, cwd=ROOT):
        sys.exit(code)


def install(target: str) -> None:
    """Install the project, unless this very list of dependencies is there already."""
    lists = (ROOT / "requirements.txt").read_bytes() + (ROOT / "pyproject.toml").read_bytes()
    stamp = VENV / f"installed-{hashlib.sha256(lists + target.encode()).hexdigest()[:12]}"
    if stamp.exists():
        return
    if not BIN.exists():
        venv.create(VENV, with_pip=True)
    print("Installing into .venv; the first time takes a few minutes.", flush=True)
    # The package allows ranges; requirements.txt picks the versions that are tested.
    wanted = ("--requirement", "requirements.txt", "--editable", target)
    call(BIN / "python", "-m", "pip", "install", "--quiet", *wanted)
    stamp.touch()


def install_programs() -> None:
    """Provide the programs that the tests drive, where Debian's packages can be installed."""
    missing = [package for program, package in PROGRAMS.items() if not shutil.which(program)]
    if missing and shutil.which("apt-get") and os.geteuid() == 0:
        call("apt-get", "update", "-qq")
        call("apt-get", "install", "-y", "-qq", *missing)


def test(arguments: list[str]) -> None:
    npm = shutil.which("npm") or sys.exit("The JavaScript linter needs Node.js 20 or newer.")
    with ThreadPoolExecutor() as pool:
        installs = (
            pool.submit(install, ".[dev]"),
            pool.submit(install_programs),
            pool.submit(call, npm, "install", "--no-package-lock", "--no-audit", "--no-fund"),
        )
    for each in installs:
        each.result()
    if not shutil.which("chromium"):
        call(BIN / "playwright", "install", "chromium")
    # The tests start many processes, and each would compile the whole project again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    call(BIN / "ruff", "check")
    call(BIN / "ruff", "format", "--check")
    call(BIN / "mypy")
    call(BIN / "lint-imports", "--no-cache")
    call(npm, "exec", "--", "biome", "ci", "--error-on-warnings")
    call(
        BIN / "pytest", "-q", "-n", "2", "--dist", "loadfile", "--no-loadscope-reorder", *arguments
    )


def start(arguments: list[str]) -> None:
    install(".")
    try:
        call(BIN / "rollout-lens", "serve", *arguments)
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("task", choices=["start", "test"])
    options, rest = parser.parse_known_args()
    {"start": start, "test": test}[options.task](rest)
