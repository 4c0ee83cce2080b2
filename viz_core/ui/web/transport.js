// The player's buttons, scrubber and keys.

import { bringToTop } from "./phone.js";

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8];
export const ICONS = {
  restart: "M12 5V2L7.5 6 12 10V7a5.5 5.5 0 1 1-5.5 5.5h-2A7.5 7.5 0 1 0 12 5z",
  back: "M6 6h2v12H6zm12 0v12l-9-6z",
  play: "M8 5v14l11-7z",
  pause: "M7 5h4v14H7zm6 0h4v14h-4z",
  forward: "M16 6h2v12h-2zM6 6l9 6-9 6z",
};
const button = (name, label, key) =>
  `<button type="button" data-do="${name}" aria-label="${label}" title="${label} (${key})">` +
  `<svg viewBox="0 0 24 24" aria-hidden="true"><path d="${ICONS[name]}"/></svg></button>`;

export const TRANSPORT = `
  ${button("restart", "Restart", "Home")}${button("back", "Step back", "←")}
  ${button("play", "Play", "Space")}${button("forward", "Step forward", "→")}
  <div class="lens-scrub"><div class="lens-chapters" aria-hidden="true"></div>
    <input type="range" min="0" step="1" aria-label="Playhead"></div>
  <span class="lens-count"></span>
  <select aria-label="Speed" title="Speed (− and +)">
    ${SPEEDS.map((speed) => `<option value="${speed}" ${speed === 1 ? "selected" : ""}>${speed}×</option>`).join("")}
  </select>`;

const KEYS = {
  " ": "play",
  k: "play",
  // What a clicker's blank-screen button sends.
  b: "play",
  ".": "play",
  ArrowRight: "forward",
  PageDown: "forward",
  ArrowLeft: "back",
  PageUp: "back",
  Home: "restart",
  End: "end",
  "+": "faster",
  "=": "faster",
  "-": "slower",
};
const TYPING = "textarea, select, input:not([type=range], [type=checkbox])";
const USES_ARROWS = "input, [role=radio], [role=menuitem], .lens-code";
const USES_SPACE = "button, summary, a, [type=checkbox]";

// A key belongs to the focused control if that control has a use for it. A clicker's keys never do.
function isTaken({ key, target }) {
  if (target.closest("textarea, dialog, [role=dialog], [role=menu]")) return true;
  if (key.startsWith("Page")) return false;
  // While presenting, a control that was only opened or pointed at gives way to the clicker.
  if (target.closest("[data-presenting] label:not(:has([data-typing]))")) return false;
  if (target.closest(TYPING)) return true;
  if (key === " ") return target.closest(USES_SPACE);
  return key.length > 1 && target.closest(USES_ARROWS);
}

export class Transport {
  constructor(host, player) {
    this.host = host;
    this.player = player;
    this.scrubber = host.querySelector("input");
    this.speed = host.querySelector("select");
    this.playButton = host.querySelector("[data-do=play]");
    this.count = host.querySelector(".lens-count");
    const shift = (by) => {
      this.speed.selectedIndex = Math.max(0, Math.min(SPEEDS.length - 1, this.speed.selectedIndex + by));
    };
    this.actions = {
      play: () => player.setPlaying(!player.playing),
      forward: () => player.seek(player.index + 1, { animate: true }),
      back: () => player.seek(player.index - 1),
      restart: () => player.seek(0),
      end: () => player.seek(player.length - 1),
      faster: () => shift(1),
      slower: () => shift(-1),
    };
    for (const each of host.querySelectorAll("[data-do]")) each.onclick = this.actions[each.dataset.do];
    // During a tour, its card stays in sight.
    host.onclick = () => bringToTop(document.querySelector(".tour") ?? player.root, { unlessPassed: true });
    this.scrubber.oninput = () => player.seek(Number(this.scrubber.value));
    this.onKey = this.onKey.bind(this);
    document.addEventListener("keydown", this.onKey, true);
  }

  onKey(event) {
    const action = KEYS[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey || isTaken(event)) return;
    const owner = event.target.closest(".lens.timed") ?? document.querySelector(".lens.timed");
    if (owner !== this.player.root) return;
    event.preventDefault();
    event.stopPropagation();
    this.actions[action]();
  }

  load({ chapters }, length) {
    this.scrubber.max = length - 1;
    const spans = chapters.map(([start, name], i) => {
      const span = Object.assign(document.createElement("span"), { textContent: name });
      span.style.flexGrow = (chapters[i + 1]?.[0] ?? length) - start;
      return span;
    });
    this.host.querySelector(".lens-chapters").replaceChildren(...spans);
  }

  show({ index, length, playing }) {
    this.scrubber.value = index;
    this.scrubber.setAttribute("aria-valuetext", `${index + 1} of ${length}`);
    this.count.textContent = `${index + 1} / ${length}`;
    if (playing === this.playing) return;
    this.playing = playing;
    this.playButton.setAttribute("aria-label", playing ? "Pause" : "Play");
    this.playButton.querySelector("path").setAttribute("d", ICONS[playing ? "pause" : "play"]);
  }

  dispose() {
    document.removeEventListener("keydown", this.onKey, true);
  }
}
