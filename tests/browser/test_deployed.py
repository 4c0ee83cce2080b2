"""The app as a host would run it: installed from a wheel, and behind nginx under a sub-path."""

import gzip
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect

from tests.harness import (
    BIN,
    ROOT,
    answers,
    eventually,
    free_port,
    nudge,
    press,
    running,
    server,
    settled,
)
from tests.wire import first_visit
from viz_core.lessons.check.review import example
from viz_core.lessons.course import opening
from viz_core.lessons.registry import lessons

BROKEN_FONTS = """document.fonts.ready.then((fonts) =>
  [...fonts].filter((font) => font.status === "error").map((font) => font.family))"""


def test_a_wheel_serves_the_whole_app_from_outside_the_checkout(visit, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "build", "--outdir", tmp_path, ROOT], check=True, capture_output=True
    )
    (wheel,) = tmp_path.glob("*.whl")
    tops = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {top for top in tops if not top.endswith(".dist-info")} == {"viz_core"}

    venv.create(tmp_path / "env")
    scripts = tmp_path / "env" / BIN.name
    install = [
        sys.executable,
        "-m",
        "pip",
        "--python",
        shutil.which("python", path=scripts),
        "install",
    ]
    subprocess.run([*install, "--no-deps", wheel], check=True, capture_output=True)
    # The dependencies are borrowed. A plain path does not bring the checkout's own .pth file along.
    packages = next((tmp_path / "env").rglob("site-packages"))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    with server([scripts / "rollout-lens", "serve"], cwd=tmp_path, env={"PYTHONPATH": ""}) as site:
        page = visit(f"{site.url}/clip?view=epochs")
        assert page.evaluate(BROKEN_FONTS) == []
        assert (
            page.locator(".stApp").evaluate("e => getComputedStyle(e).backgroundColor")
            == "rgb(250, 249, 246)"
        )
        assert {c.laddr.ip for c in site.process.net_connections() if c.status == "LISTEN"} == {
            "127.0.0.1"
        }


@pytest.mark.skipif(not shutil.which("nginx"), reason="nginx is not installed")
def test_behind_nginx_under_a_sub_path(visit, tmp_path):
    inner, outer = free_port(), free_port()
    location = (ROOT / "deploy/nginx.conf").read_text().replace("8501", str(inner))
    folders = " ".join(
        f"{kind}_temp_path {tmp_path};"
        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {tmp_path}/pid; events {{}} "
        f"http {{ access_log off; {folders} server {{ listen 127.0.0.1:{outer};\n{location} }} }}"
    )
    url = f"http://127.0.0.1:{outer}/lens"
    with (
        server(port=inner, base="/lens"),
        running(["nginx", "-e", "stderr", "-c", tmp_path / "nginx.conf"]),
    ):
        eventually(lambda: answers(f"{url}/_stcore/health"))
        page = visit(url)
        expect(page.locator(".hero[data-ready]")).to_be_visible(timeout=90_000)
        page.get_by_role("link", name="Estimate advantages").click()
        settled(page, "[data-figure=gae][data-loads]")
        nudge(page, "Discount")
        assert page.evaluate(BROKEN_FONTS) == []
        assert page.url == f"{url}/gae?{urlencode(opening(lessons()['gae']).params)}&gamma=0.89"
        expect(
            visit(f"{url}/clip?view=surface").locator(".lens-plotly canvas").first
        ).to_be_visible()
        page = visit(f"{url}/train?pace=full")
        press(page, "Start")
        expect(page.get_by_text("Solved after").first).to_be_visible(timeout=90_000)
        page = visit(f"{url}/check")
        page.locator("input[type=file]").set_input_files(
            {"name": "r.csv", "mimeType": "text/csv", "buffer": example("two")}
        )
        expect(page.get_by_role("alert")).to_contain_text("A stale last value")


def test_a_first_visit_is_light(site, context):
    total, files = first_visit(context.browser, site.url, "/gae")
    assert sum(files.values()) < total < 1_300_000
    assert sum(size > 10_000 for name, size in files.items() if name.endswith(".woff2")) == 6


@pytest.mark.parametrize("path", ["/", "/gae", "/lens-assets/any/pen.js"])
def test_pages_and_scripts_are_compressed(site, path):
    with urlopen(Request(site.url + path, headers={"Accept-Encoding": "gzip"})) as response:
        sent = response.read()
    with urlopen(site.url + path) as response:
        whole = response.read()
    assert gzip.decompress(sent) == whole
