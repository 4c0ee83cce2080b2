"""How closely the picture follows a held slider, in real Chromium.

python -m benchmarks.dragging

The slider's notches are made a thousand times finer, and the hand never repeats a place. So every
figure is new to the server, and none comes from its cache.
"""

import random
import time

import numpy as np

from tests.harness import chromium, server, settled

SECONDS = 5
SWEEPS_A_SECOND = 0.9
DRAGS = [
    ("/gradient", "bonus"),
    ("/gradient?view=baseline", "baseline"),
    ("/gradient?view=weights&step=7", "critic_error"),
    ("/gae", "gamma"),
    ("/gae", "lambda"),
    ("/clip", "epsilon"),
    ("/nstep", "gamma"),
    ("/importance", "q_mean"),
    ("/gae?example=random&length=128", "lambda"),
    ("/nstep?example=cartpole&n=10", "gamma"),
    ("/gae?view=trade", "gamma"),
    ("/clip?view=surface", "epsilon"),
]
WATCH = """(name) => {
  const [moves, paints] = (window.drag = [[], []]);
  let moved, asked;
  addEventListener("pointermove", (event) => { moved = event.timeStamp; }, true);
  addEventListener("input", () => moves.push(moved), true);
  // Only one request is in flight, and it carries the newest move.
  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (message) { asked = moves.at(-1); send.call(this, message); };
  const player = document.querySelector(".lens").player;
  const load = player.load.bind(player);
  let shown, waiting = false;
  player.load = async (...given) => {
    const move = asked;
    await load(...given);
    shown = move;
    if (waiting) return;
    waiting = true;
    requestAnimationFrame(() => {
      const move = shown;
      waiting = false;
      setTimeout(() => paints.push([move, performance.now()]));
    });
  };
}"""
"""Notes each move's time, and for each painted frame with a new picture, the move that it shows."""


def hold(page, name):
    """Sweep the slider to and fro, as fast as the browser takes a mouse's moves."""
    slider = page.locator(f"[type=range][name={name}]")
    slider.evaluate("(slider) => { slider.step /= 1000 }")
    track = slider.bounding_box()
    middle = track["y"] + track["height"] / 2
    page.mouse.move(track["x"] + track["width"] / 2, middle)
    page.mouse.down()
    page.wait_for_timeout(1500)
    page.evaluate(WATCH, name)
    started = time.perf_counter()
    while (passed := time.perf_counter() - started) < SECONDS:
        share = 0.05 + 0.9 * abs((passed * SWEEPS_A_SECOND + 0.5) % 2 - 1)
        share += random.uniform(0, 0.01)
        page.mouse.move(track["x"] + track["width"] * share, middle)
    page.wait_for_timeout(1000)
    moves, paints = page.evaluate("window.drag")
    page.mouse.up()
    return moves, paints


def main():
    print(f"{'view':32}{'slider':10} moves/s  pictures/s  move to paint: median ms  p95 ms")
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        with server() as site:
            time.sleep(8)  # the worker warms up
            for link, name in DRAGS:
                page.goto(site.url + link)
                settled(page)
                moves, paints = hold(page, name)
                # A move that a newer one overtook waits for the picture of that one.
                waits = [next(at for shown, at in paints if shown >= m) - m for m in moves]
                median, p95 = np.quantile(waits, [0.5, 0.95])
                rates = f"{len(moves) / SECONDS:8.1f}{len(paints) / SECONDS:12.1f}"
                print(f"{link:32}{name:10}{rates}{median:26.0f}{p95:8.0f}", flush=True)


if __name__ == "__main__":
    main()
