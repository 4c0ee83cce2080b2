// The one player. It keeps the playhead and the clock; scenes draw, and Python did the maths.

import { addTools } from "./export.js";
import { Panes } from "./panes.js";
import { clamp, write } from "./pen.js";
import { Reader } from "./reader.js";
import { modulesOf, Stage } from "./stage.js";
import { TRANSPORT, Transport } from "./transport.js";

const STILL = { caption: "", values: {}, show: {} };
const LONGEST_MOTION = 750;
const calm = matchMedia("(prefers-reduced-motion: reduce)");
const playheads = new Map();

const MARKUP = `
  <div class="lens-stage"><svg role="img" preserveAspectRatio="xMinYMin"></svg></div>
  <p class="lens-caption" aria-live="polite" aria-atomic="true"></p>
  <div class="lens-panes">
    <div class="lens-formula"></div>
    <pre class="lens-code" tabindex="0" role="group" aria-label="Source code"></pre>
  </div>
  <div class="lens-bar"><div class="lens-transport" role="group" aria-label="Playback">${TRANSPORT}</div></div>`;

export class Player {
  // `send(name, value)` reaches the server; `loadScene(name)` gives a scene's module.
  // `onCaption(root)` hears of each new caption.
  constructor(parent, { send, loadScene, onCaption }) {
    this.root = parent.appendChild(Object.assign(document.createElement("div"), { innerHTML: MARKUP }));
    this.root.player = this;
    Object.assign(this, { send, loadScene, onCaption, index: 0, playing: false, arrived: -Infinity });
    const part = (name) => this.root.querySelector(`.lens-${name}`);
    this.caption = part("caption");
    this.stage = new Stage(part("stage"), { redraw: () => this.draw(), seek: (index) => this.seek(index) });
    this.reader = new Reader();
    this.panes = new Panes(part("panes"));
    this.transport = new Transport(part("transport"), this);
    addTools(part("bar"), this);
    this.root.onpointerover = ({ target }) => this.light(target.closest("[data-term]")?.dataset.term);
    this.root.onpointerleave = () => this.light(null);
  }

  async load(text, cue) {
    this.cue = cue;
    if (text !== this.text) {
      this.text = text;
      const figure = JSON.parse(text);
      const [scene, world] = await Promise.all(modulesOf(figure).map(this.loadScene));
      if (text !== this.text) return;
      this.adopt(figure, scene, world);
      this.loaded = text;
    }
    if (!this.figure || this.loaded !== text) return;
    if (!this.cue) this.cued = null;
    if (this.cue && this.cue.id !== this.cued) {
      this.cued = this.cue.id;
      const { frame, term } = this.cue;
      const index = typeof frame === "string" ? this.find(frame) : frame;
      this.seek(index ?? this.index, { animate: Boolean(term) });
    }
    this.light(null);
    this.show();
    await this.draw();
    this.root.dataset.loads = Number(this.root.dataset.loads ?? 0) + 1;
  }

  adopt(figure, scene, world) {
    const fresh = figure.name !== this.figure?.name;
    // The playhead stays on its frame's name. If that frame is gone, it takes the last one before it.
    const named = !fresh && this.frameAt(this.index).name;
    const passed = named ? this.figure.frames.slice(0, this.index + 1).reverse() : [];
    this.figure = figure;
    this.length = (figure.order ?? figure.frames).length;
    this.root.className = `lens lens-${figure.size} ${this.length > 1 ? "timed" : "still"}`;
    this.root.dataset.figure = figure.name;
    const left = playheads.get(`${figure.name} ${figure.take}`) ?? figure.start;
    const kept = passed.find(({ name }) => this.find(name) !== null);
    const stays = kept && Number.isFinite(left) ? this.find(kept.name) : left;
    this.index = clamp(stays, 0, Math.max(this.length - 1, 0));
    this.panes.load(figure);
    this.transport.load(figure, this.length);
    this.show();
    this.stage.load(scene, world, figure);
    if (fresh) this.setPlaying(figure.loops && !calm.matches);
  }

  find(name) {
    const index = name ? this.figure.frames.findIndex((frame) => frame.name === name) : -1;
    return index < 0 ? null : index;
  }

  frameAt(index) {
    const { frames, order } = this.figure;
    return frames[order ? order[index] : index] ?? STILL;
  }

  get beat() {
    const seconds = this.frameAt(this.index).show.seconds ?? this.figure.seconds;
    return (seconds * 1000) / Number(this.transport.speed.value);
  }

  // A frame stays for its beat, or for as long as it takes to read what is new in its caption.
  get stay() {
    const reading = this.figure.loops ? 0 : this.reader.secondsFor(this.frameAt(this.index).caption);
    return Math.max(this.beat, (reading * 1000) / Number(this.transport.speed.value));
  }

  seek(index, { animate = false } = {}) {
    const target = clamp(index, 0, Math.max(this.length - 1, 0));
    this.playing = false;
    this.arrived = animate && target !== this.index ? performance.now() : -Infinity;
    this.index = target;
    this.show();
    this.draw();
    this.wake();
  }

  setPlaying(playing) {
    this.playing = playing && this.length > 1;
    if (this.playing) {
      // Answer at once: go straight to the next frame, or to the first after the last.
      this.index = (this.index + 1) % this.length;
      this.arrived = performance.now();
    }
    this.show();
    this.wake();
  }

  wake() {
    this.request ??= requestAnimationFrame(() => {
      this.request = null;
      this.tick(performance.now());
    });
  }

  tick(now) {
    const before = this.arrived;
    while (this.playing && now - this.arrived >= this.stay) {
      // After a stall, such as a hidden tab, carry on from here and skip nothing.
      const stalled = now - this.arrived > this.stay + 250;
      this.arrived = stalled ? now : this.arrived + this.stay;
      if (this.index + 1 >= this.length && !this.figure.loops) {
        Object.assign(this, { playing: false, arrived: -Infinity });
      } else this.index = (this.index + 1) % this.length;
    }
    if (this.arrived !== before) this.show();
    this.draw();
    if (this.playing || this.t < 1) this.wake();
  }

  show() {
    const frame = this.frameAt(this.index);
    // A playhead at the end stays at the end, however long the next figure is.
    const atEnd = this.index > 0 && this.index === this.length - 1;
    playheads.set(`${this.figure.name} ${this.figure.take}`, atEnd ? Infinity : this.index);
    this.root.dataset.frame = this.index;
    // Captions that change faster than speech are announced once playback stops.
    this.caption.setAttribute(
      "aria-live",
      frame.show.quiet || (this.playing && this.beat < 1000) ? "off" : "polite",
    );
    if (frame.caption !== this.said) {
      this.reader.hasRead(this.said ?? "");
      write(this.caption, frame.caption);
      this.onCaption?.(this.root);
    }
    this.said = frame.caption;
    this.panes.show(frame);
    this.transport.show(this);
  }

  draw() {
    if (!this.figure) return;
    const smooth = this.figure.seconds < 0.5 && this.playing;
    const motion = smooth ? this.beat : Math.min(Math.max(this.beat * 0.65, 150), LONGEST_MOTION);
    const t = calm.matches ? 1 : clamp((performance.now() - this.arrived) / motion, 0, 1);
    this.t = t;
    const { index } = this;
    const frames = { frame: this.frameAt(index), previous: this.frameAt(Math.max(index - 1, 0)) };
    const drawn = this.stage.draw({ index, ...frames, t: smooth ? t : t * t * (3 - 2 * t) });
    if (this.lit) this.paintLight();
    return drawn;
  }

  // Lights a quantity wherever it appears: picture, formula and source.
  light(term) {
    const plain = ["ink", "muted", "faint", "grid", "accent"].includes(term);
    this.lit = (!plain && term) || this.cue?.term;
    this.paintLight();
  }

  paintLight() {
    for (const node of this.root.querySelectorAll("[data-term]")) {
      node.toggleAttribute("data-lit", node.dataset.term === this.lit);
    }
  }

  dispose() {
    cancelAnimationFrame(this.request);
    this.text = null;
    this.stage.dispose();
    this.transport.dispose();
    this.root.remove();
  }
}
