"""Playback, stepping and sliders in real Chromium, beside a stock Streamlit page.

python -m benchmarks.browser [CHECKOUT]

Given the folder of another checkout, its 3D surfaces are timed too.
"""

import sys
import tempfile
from contextlib import contextmanager
from itertools import product
from statistics import median

from tests.harness import BIN, ROOT, chromium, server, settled

PLAYBACK = """async () => {
  const player = document.querySelector(".lens.timed").player;
  // Otherwise it would stand still, for its captions to be read.
  for (const { caption } of player.figure.frames) player.reader.hasRead(caption);
  player.seek(0);
  player.setPlaying(true);
  let frames = 0;
  const start = await new Promise(requestAnimationFrame);
  let now = start;
  for (; now - start < 4000; frames++) now = await new Promise(requestAnimationFrame);
  return (1000 * frames) / (now - start);
}"""
PAINTED = "await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));"
STEP = f"""async () => {{
  const start = performance.now();
  document.querySelector("[data-do=forward]").click();
  {PAINTED}
  return performance.now() - start;
}}"""
OURS = "document.querySelector('.lens').dataset.loads"
STOCK = """((plot) => plot?.querySelector('.main-svg') && plot._fullLayout?.meta)
  (document.querySelector('.js-plotly-plot'))"""


def slider_to_paint(page, version, webgl):
    """Milliseconds from a click on the slider's track until the new figure has been painted.

    SVG is painted in the frame that first holds it. WebGL draws later, so it gets two more.
    """
    watch = f"""() => {{ window.timing = (async () => {{
      const before = {version};
      const clicked = await new Promise((done) => addEventListener("pointerdown", done, true));
      while ([before, undefined, null].includes({version})) await new Promise(requestAnimationFrame);
      await new Promise((done) => setTimeout(done));
      {PAINTED * 2 * webgl}
      return performance.now() - clicked.timeStamp;
    }})(); }}"""
    track = page.locator("[data-testid=stSlider], .lens-row [type=range]").first
    box, times = track.bounding_box(), []
    for notch in range(13):
        page.wait_for_timeout(700)
        page.evaluate(watch)
        thumb = page.get_by_role("slider", name="Clip").bounding_box()
        page.mouse.click(
            box["x"] + box["width"] * (0.8 - 0.45 * (notch % 2) + notch / 100),
            thumb["y"] + thumb["height"] / 2,
        )
        times.append(page.evaluate("window.timing"))
    return median(times[2:])


@contextmanager
def stock_server():
    """Run from an empty folder, so that none of the project's configuration applies."""
    command = [BIN / "streamlit", "run", ROOT / "benchmarks/stock_page.py"]
    offline = ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false"]
    with tempfile.TemporaryDirectory() as empty, server(command + offline, cwd=empty) as started:
        yield started


def beside_checkout(page, url, folder):
    with server(cwd=folder, env={"PYTHONPATH": folder}) as other:
        for over, height in product(("ratio", "probability"), ("objective", "gradient")):
            times = []
            for each in (url, other.url):
                page.goto(f"{each}/clip?view=surface&over={over}&height={height}")
                settled(page)
                times.append(slider_to_paint(page, OURS, webgl=True))
            fast, slow = times
            print(
                f"slider to the {height} over the {over}: {fast:.0f} ms, the other checkout "
                f"{slow:.0f} ms: {slow / fast:.1f}x sooner"
            )


def main():
    with server() as ours, stock_server() as stock, chromium() as browser:
        page, traffic = browser.new_page(viewport={"width": 1280, "height": 720}), []
        page.on("request", traffic.append)
        page.on(
            "websocket",
            lambda s: [
                s.on(f"frame{way}", lambda f: traffic.append(f)) for way in ("sent", "received")
            ],
        )
        for link in (
            "/gradient",
            "/gradient?view=weights",
            "/gae",
            "/gae?example=short",
            "/gae?example=random&length=128",
            "/clip",
            "/nstep",
            "/nstep?example=cartpole&n=10",
            "/train",
        ):
            page.goto(ours.url + link)
            settled(page)
            page.wait_for_timeout(2000)
            traffic.clear()
            rate = page.evaluate(PLAYBACK)
            steps = [page.evaluate(STEP) for _ in range(12)]
            print(
                f"{link:36} {rate:4.1f} fps, {len(traffic)} messages; step {median(steps):.0f} "
                f"ms, worst {max(steps):.0f}"
            )
        for name, query in (("curves", ""), ("surfaces", "?view=surface")):
            page.goto(f"{ours.url}/clip{query}")
            settled(page)
            fast = slider_to_paint(page, OURS, bool(query))
            page.goto(f"{stock.url}/{query}")
            settled(page, ".js-plotly-plot")
            slow = slider_to_paint(page, STOCK, bool(query))
            print(
                f"slider to {name}: {fast:.0f} ms, stock {slow:.0f} ms: {slow / fast:.1f}x sooner"
            )
        for folder in sys.argv[1:]:
            beside_checkout(page, ours.url, folder)


if __name__ == "__main__":
    main()
