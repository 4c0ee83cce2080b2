"""List the texts of a page's pictures that meet a line, a point, another text or the edge.

To look at every frame of some pages of a running app, on a projector and on a phone:

    python -m tests.browser.collisions "http://localhost:8501/clip?epsilon=0.1" ...
"""

import sys
from pathlib import Path

from tests import harness

PROJECTOR = {"width": 1280, "height": 720}
PHONE = {"width": 390, "height": 800}
_MODULE = Path(__file__).with_suffix(".js").read_text(encoding="utf-8").replace("\nexport ", "\n")
_CHECK = f"""async (players, most) => {{
  {_MODULE}
  await document.fonts.ready;
  // A change of size has been drawn by the frame after the next.
  await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
  return players.flatMap((player) => overFrames(player, most));
}}"""


def collisions(page, frames=12):
    """Each collision in up to so many frames of each picture, with the first frame that has it."""
    return page.locator(".lens[data-loads]:visible").evaluate_all(_CHECK, frames)


def in_pictures(within):
    """The collisions of the pictures in an element as they stand, for those that have no player."""
    check = f"""async (pictures) => {{
      {_MODULE}
      await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
      return pictures.flatMap((picture) => [...collisions(picture)]);
    }}"""
    return within.locator("svg[role=img]").evaluate_all(check)


def main(urls):
    count = 0
    with harness.chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(180_000)
        for url in urls:
            page.set_viewport_size(PROJECTOR)
            page.goto(url)
            harness.settled(page)
            for size in (PROJECTOR, PHONE):
                page.set_viewport_size(size)
                found = collisions(page, frames=80)
                count += len(found)
                print(f"{url} at {size['width']} wide: {len(found)}", *found, sep="\n  ")
    return count


if __name__ == "__main__":
    sys.exit(bool(main(sys.argv[1:])))
