// The picture: holds a scene, sizes it, and passes on the pointer.

import { Handles } from "./handles.js";
import { Pen } from "./pen.js";

const BASE_FONT = 15;

// The modules in scenes/ that draw a figure: its scene, and the task that it shows, if any.
export const modulesOf = ({ scene, world }) => (world ? [scene, `worlds/${world}`] : [scene]);

export class Stage {
  constructor(host, { redraw, seek }) {
    this.host = host;
    this.svg = host.querySelector("svg");
    this.memory = {};
    this.redraw = redraw;
    this.observer = new ResizeObserver(() => {
      this.measure();
      redraw();
    });
    this.observer.observe(host);
    this.handles = new Handles(this);
    const { handles } = this;
    const locate = ({ clientX, clientY }) => {
      const box = host.getBoundingClientRect();
      return [(clientX - box.left) / this.zoom, (clientY - box.top) / this.zoom];
    };
    const pick = () => this.scene?.pick?.(this, this.pointer) ?? null;
    const point = (event) => {
      this.pointer = locate(event);
      if (event.type === "pointerdown" && event.button === 0 && handles.press(this.pointer, event)) {
        host.setPointerCapture(event.pointerId);
        seek(this.index); // playback would carry the handle away
      }
      if (event.type === "pointerdown") this.scrubs = !handles.held;
      const picked = handles.held ? null : pick();
      [host.style.cursor, host.title] = handles.hint(this.pointer) ?? [picked === null ? "" : "pointer", ""];
      if (handles.held) handles.move(this.pointer, event);
      if (event.buttons === 1 && this.scrubs && picked !== null) seek(picked);
      else redraw();
    };
    const release = ({ type }) => {
      if (!handles.held) return;
      const picked = handles.release({ cancelled: type !== "pointerup" }) ? pick() : null;
      if (picked !== null) seek(picked);
    };
    host.onpointerdown = point;
    host.onpointermove = point;
    host.onpointerup = release;
    host.onpointercancel = release;
    this.onKey = (event) => event.key === "Escape" && release(event);
    addEventListener("keydown", this.onKey);
    // A finger that has rested on a handle drags it, and does not scroll the page.
    host.addEventListener("touchmove", (event) => handles.held && event.preventDefault(), { passive: false });
    host.onpointerleave = () => {
      this.pointer = null;
      redraw();
    };
  }

  load(scene, world, figure) {
    if (scene !== this.scene) {
      this.scene?.dispose?.(this.memory);
      this.svg.replaceChildren();
      Object.assign(this, { scene, pen: new Pen(this.svg), memory: {} });
    }
    this.world = world;
    this.data = figure.data;
    this.frames = figure.frames;
    this.svg.setAttribute("aria-label", figure.title);
    // Measuring costs a layout, and a change of size is heard of anyway.
    if (!this.width || this.least !== scene.leastHeight(this.data, this.width)) this.measure();
  }

  // Scenes draw in units that grow with the text, so larger type enlarges the picture too.
  measure() {
    if (!this.scene || !this.host.clientWidth) return;
    this.zoom = Number.parseFloat(getComputedStyle(this.host).fontSize) / BASE_FONT;
    this.width = this.host.clientWidth / this.zoom;
    this.least = this.scene.leastHeight(this.data, this.width);
    this.host.style.minHeight = `${this.least * this.zoom}px`;
    this.height = this.host.clientHeight / this.zoom;
    this.svg.setAttribute("viewBox", `0 0 ${this.width} ${this.height}`);
  }

  draw(moment) {
    if (!this.width) return;
    Object.assign(this, moment);
    const drawn = this.scene.draw(this);
    this.handles.draw();
    return drawn;
  }

  dispose() {
    this.observer.disconnect();
    removeEventListener("keydown", this.onKey);
    this.scene?.dispose?.(this.memory);
  }
}
