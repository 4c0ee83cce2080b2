// Plays the home page's loop. It has a clock of its own, since the player would take the keys that scroll.

import { underline } from "./definitions.js";
import { HOME } from "./link.js";
import { clamp } from "./pen.js";
import { act, estimate, improve } from "./scenes/loop.js";
import { Stage } from "./stage.js";
import { ICONS } from "./transport.js";
import { draw } from "./tree.js";

const PICTURES = { act, estimate, improve };
const RETRY = 5000;
const REST = 0.6; // seconds for which a part stands finished before the next begins
const LONGEST_TICK = 0.1; // after a stall, such as a hidden tab, nothing is skipped
const WAY_BACK = 3; // it follows the three parts
const calm = matchMedia("(prefers-reduced-motion: reduce)");
const PLAY = `<button type="button" class="play" disabled aria-label="Play">
  <svg viewBox="0 0 24 24" aria-hidden="true"><path d="${ICONS.play}"/></svg></button><div></div>`;

let run; // fetched once, however often the visitor comes home

export class Loop {
  constructor(parent) {
    this.root = parent.appendChild(Object.assign(document.createElement("div"), { className: "hero" }));
    this.root.loop = this;
    this.leaving = new AbortController();
  }

  open(nodes, still) {
    if (this.stages) return;
    draw(this.root, nodes);
    underline(this.root);
    this.parts = [...this.root.querySelectorAll(".loop > *")];
    this.root.querySelector(".rounds").innerHTML = PLAY;
    [this.button, this.rounds] = this.root.querySelector(".rounds").children;
    this.button.onclick = () => this.setPlaying(!this.playing);
    this.stages = [...this.root.querySelectorAll("[data-picture]")].map((host) => {
      host.innerHTML = '<svg role="img" preserveAspectRatio="xMinYMin"></svg>';
      return new Stage(host, { redraw: () => this.draw() });
    });
    this.load(JSON.parse(still).data);
    this.showWhole(0);
    this.fetchRun();
  }

  async fetchRun() {
    const { signal } = this.leaving;
    run ??= await fetch(new URL("lens-loop", HOME), { signal })
      .then((response) => response.json())
      .catch(() => null);
    if (signal.aborted) return;
    if (run) this.begin(run.data);
    else setTimeout(() => this.fetchRun(), RETRY);
  }

  load(data) {
    this.data = data;
    for (const stage of this.stages) {
      const { picture, title } = stage.host.dataset;
      stage.load(PICTURES[picture], null, { data, title });
    }
  }

  begin(data) {
    this.load(data);
    const button = ({ name, length }) => ["button", { type: "button" }, ["small", {}, name], " ", length];
    draw(this.rounds, data.rounds.map(button));
    [...this.rounds.children].forEach((each, round) => {
      each.onclick = () => (this.playing ? this.seek(round, 0, 0) : this.showWhole(round));
    });
    this.button.disabled = false;
    this.root.dataset.ready = "";
    // The second round makes the best still: the pole falls, and the policy is plainly on its way.
    if (calm.matches) return this.showWhole(1);
    this.seek(0, 0, 0);
    this.setPlaying(true);
  }

  showWhole(round) {
    this.seek(round, WAY_BACK, 0);
  }

  seek(round, part, seconds) {
    Object.assign(this, { round, part, seconds });
    [...this.rounds.children].forEach((each, i) => {
      each.ariaCurrent = i === round ? "step" : null;
    });
    this.parts.forEach((each, i) => {
      each.toggleAttribute("data-active", i === part && i < WAY_BACK);
    });
    this.draw();
  }

  setPlaying(playing) {
    this.playing = playing;
    this.button.ariaLabel = playing ? "Pause" : "Play";
    this.button.querySelector("path").setAttribute("d", ICONS[playing ? "pause" : "play"]);
    cancelAnimationFrame(this.request);
    if (playing) this.request = requestAnimationFrame((now) => this.tick(now, now));
  }

  tick(now, before) {
    this.request = requestAnimationFrame((next) => this.tick(next, now));
    this.seconds += Math.min((now - before) / 1000, LONGEST_TICK);
    const { round, part, data } = this;
    const lasts = data.rounds[round].seconds[part];
    if (part < WAY_BACK && this.seconds > lasts + REST) this.seek(round, part + 1, 0);
    else if (part === WAY_BACK && this.seconds > lasts) this.seek((round + 1) % data.rounds.length, 0, 0);
    else this.draw();
  }

  // Each part is drawn `t` of its way through the round.
  draw() {
    const round = this.data.rounds[this.round];
    const progress = (part) =>
      clamp(this.part - part + Math.min(this.seconds / round.seconds[this.part], 1), 0, 1);
    for (const [part, stage] of this.stages.entries()) stage.draw({ round, t: progress(part) });
    this.parts[WAY_BACK].style.setProperty("--t", progress(WAY_BACK));
  }

  dispose() {
    this.leaving.abort();
    cancelAnimationFrame(this.request);
    for (const stage of this.stages ?? []) stage.dispose();
    this.root.remove();
  }
}
