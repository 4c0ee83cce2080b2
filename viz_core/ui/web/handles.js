// Parts of a picture that can be dragged or clicked. A scene lists them in `memory.handles`, as
// { name, step, box, knob, perUnit }; Python decides what each does to the table.

import { clamp } from "./pen.js";

const ENDING = "ending";
const SLACK = 6; // a hand that moves less than this has clicked
const REST = 200; // a finger that moves sooner than this after it lands is scrolling
const PER_NOTCH = [2.5, 8];

const holds = ([left, top, width, height], [x, y]) =>
  x >= left && x <= left + width && y >= top && y <= top + height;

export class Handles {
  // `notches` has the step of each column that can be dragged. Without it, nothing can be.
  constructor(stage) {
    this.stage = stage;
    this.notches = null;
  }

  get all() {
    return (this.notches && this.stage.memory.handles) || [];
  }

  at(point) {
    const near = point ? this.all.filter(({ box }) => holds(box, point)) : [];
    return near.find(({ name }) => name === ENDING) ?? near[0];
  }

  // What the pointer looks like over a handle, and says.
  hint(point) {
    const { name } = this.held?.handle ?? this.at(point) ?? {};
    if (name === ENDING) return ["pointer", "Click for the next ending: terminated, time limit, none"];
    return name && ["ns-resize", `Drag to change this ${name}`];
  }

  press(point, { pointerType, timeStamp }) {
    const handle = this.at(point);
    const grips = pointerType === "touch" ? timeStamp + REST : 0;
    this.held = handle && { handle, grips, from: point[1], count: 0, moved: false };
    return Boolean(handle);
  }

  move([, y], { timeStamp }) {
    const { held } = this;
    const { name, step, perUnit = Infinity } = held.handle;
    held.moved ||= Math.abs(held.from - y) > SLACK;
    if (held.moved && timeStamp < held.grips) {
      this.held = null;
      return;
    }
    if (name === ENDING || !held.moved || !this.notches) return;
    const count = Math.round((held.from - y) / clamp(perUnit * this.notches[name], ...PER_NOTCH));
    if (count === held.count) return;
    held.count = count;
    this.onMove(`${name}_${step}_${count}`);
  }

  // True if this was a plain click on a number, which is then the scene's to use.
  release({ cancelled }) {
    const { handle, count, moved } = this.held;
    this.held = null;
    const by = handle.name === ENDING ? Number(!moved) : count;
    if (by || moved) this.onRelease(by && !cancelled ? `${handle.name}_${handle.step}_${by}` : null);
    return !(by || moved || cancelled);
  }

  draw() {
    const { pen, pointer } = this.stage;
    const { name: heldName, step: heldStep } = this.held?.handle ?? this.at(pointer) ?? {};
    pen.layer("handles", [this.notches && this.stage.memory.handles, heldName, heldStep], () => {
      for (const { name, step, box, knob } of this.all) {
        const active = name === heldName && step === heldStep;
        if (name === ENDING && (knob || active)) {
          const [x, y, radius = 4.5] = knob ?? [box[0] + box[2] / 2, box[1] + box[3] / 2];
          pen.circle(x, y, active ? 7 : radius, {
            term: active ? "accent" : "muted",
            paper: true,
            stroke: 1.5,
          });
        } else if (knob) {
          const [x, y] = knob;
          pen.path(`M${x - 3} ${y - 2}l3 -3l3 3m0 4l-3 3l-3 -3`, {
            term: active ? "accent" : "muted",
            stroke: 1.3,
          });
        }
        if (active && name !== ENDING) pen.rect(...box, { term: "accent", stroke: 1.5, round: 6 });
      }
    });
  }
}
