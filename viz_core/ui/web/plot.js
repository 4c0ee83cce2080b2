// Axes, legends and marks for one panel of a chart. Every number arrives ready-made.

import { clamp, mix, spelled, textWidth } from "./pen.js";
import { ticks } from "./ticks.js";

const OVERHANG = 24; // by how much the y axis's label may be longer than the axis

function extent(panel, axis, margin) {
  const { low, high, log } = panel[axis];
  let [least, most] = [Infinity, -Infinity];
  for (const mark of panel.marks) {
    const columns = axis === "x" ? [mark.x] : [mark.y, mark.top, mark.kind === "bars" && !log ? [0] : null];
    for (const value of columns.flat()) {
      if (value === null || value === undefined || (log && value <= 0)) continue;
      [least, most] = [Math.min(least, value), Math.max(most, value)];
    }
  }
  if (least > most) [least, most] = log ? [1, 10] : [0, 1];
  const warp = log ? Math.log10 : (x) => x;
  [least, most] = [warp(low ?? least), warp(high ?? most)];
  const room = most - least > 1e-5 * Math.abs(most) ? (most - least) * margin : Math.abs(least) * 0.1 || 0.5;
  const from = low === null ? least - room : least;
  return [from, Math.max(high === null ? most + room : most, from + 1e-12), warp];
}

// Text as one line, or as two if it is wider than `room`, broken at the space nearest to its middle.
function inLines(text, size, room) {
  const spaces = [...text.matchAll(/ /g)].map(({ index }) => index);
  if (!spaces.length || textWidth(text, size) * 0.9 <= room) return text ? [text] : [];
  const [at] = spaces.sort((a, b) => Math.abs(a - text.length / 2) - Math.abs(b - text.length / 2));
  return [text.slice(0, at), text.slice(at + 1)];
}

const isListed = (mark) =>
  mark.name && mark.labelled && !["note", "level", "moment", "region"].includes(mark.kind);

export class Plot {
  constructor(panel, left, top, width, height) {
    this.panel = panel;
    this.small = height < 150 || width < 250;
    this.size = this.small ? 12 : 13.5;
    const legend = this.layOutLegend(left, top, width);
    const bare = panel.bare;
    this.right = left + width - (bare ? 4 : 18);
    this.top = top + (bare ? 4 : legend);
    this.bottom = top + height - (bare ? 4 : panel.x.label ? 38 : 22);
    this.corner = [left, top];
    const bars = panel.marks.find((mark) => mark.kind === "bars" && mark.x.length);
    const [x0, x1, warpX] = extent(panel, "x", bars ? 0.7 / Math.max(bars.x.length - 1, 1) : 0);
    const [y0, y1, warpY] = extent(panel, "y", 0.07);
    this.x = (value) => mix(this.left, this.right, clamp((warpX(value) - x0) / (x1 - x0), -9, 9));
    this.y = (value) => mix(this.bottom, this.top, clamp((warpY(value) - y0) / (y1 - y0), -9, 9));
    this.yTicks = ticks(panel.y, y0, y1, (this.bottom - this.top) / 34);
    this.yLabel = inLines(panel.y.label, this.size, this.bottom - this.top + OVERHANG);
    this.left = left + (bare ? 4 : this.leftMargin());
    this.xTicks = ticks(panel.x, x0, x1, (this.right - this.left) / 70);
    this.clip = `M${this.left - 6} ${this.top - 6}H${this.right + 6}V${this.bottom + 6}H${this.left - 6}Z`;
  }

  // Room for the y axis's label and ticks. Only unusually long ticks change it, so panels line up.
  leftMargin() {
    const widths = this.yTicks.map(([, text]) => textWidth(text, this.size - 0.5));
    return 11 + this.yLabel.length * this.size + Math.max(this.size * 2.3, ...widths);
  }

  layOutLegend(left, top, width) {
    const titleWidth = textWidth(this.panel.title, this.size + 1.5) * 1.05 + 26;
    const listed = this.panel.marks.filter(isListed);
    const room = (mark) => textWidth(mark.name, this.size) + 42;
    const fits = titleWidth + listed.reduce((sum, mark) => sum + room(mark), 0) <= width;
    let [x, y] = fits ? [left + titleWidth, top + 10] : [left + width, top + 10];
    this.legend = listed.map((mark) => {
      if (x + room(mark) > left + width + 8) [x, y] = [left + 4, y + 18];
      x += room(mark);
      return { mark, x: x - room(mark), y };
    });
    return (listed.length ? y : top + 10) - top + 16;
  }

  contains([x, y]) {
    return x >= this.left - 8 && x <= this.right + 8 && y >= this.top && y <= this.bottom + 20;
  }

  axes(pen) {
    const { panel, left, right, top, bottom, size } = this;
    if (panel.bare) return;
    const label = { term: "muted", size: size - 0.5 };
    const title = { anchor: "start", bold: true, size: size + 1.5, term: panel.term };
    pen.text(this.corner[0] + 4, this.corner[1] + 10, panel.title, title);
    for (const [value, text] of this.yTicks) {
      pen.segment(left, this.y(value), right, this.y(value), { term: value === 0 ? "faint" : "grid" });
      pen.text(left - 6, this.y(value), text, { ...label, anchor: "end" });
    }
    for (const [value, text] of this.xTicks) {
      pen.segment(this.x(value), bottom, this.x(value), bottom + 4, { term: "faint" });
      pen.text(this.x(value), bottom + 13, text, label);
    }
    pen.segment(left, top, left, bottom, { term: "grid" });
    if (panel.x.label) pen.text((left + right) / 2, bottom + 29, panel.x.label, { ...label, size });
    this.yLabel.forEach((line, i) => {
      const room = bottom - top + OVERHANG;
      const middle = Math.max((top + bottom) / 2, top - 4 + Math.min(textWidth(line, size) * 0.9, room) / 2);
      const turned = { ...label, size, turned: true, fit: room / 0.9 };
      pen.text(this.corner[0] + 9 + i * size, middle, line, turned);
    });
    for (const { mark, x, y } of this.legend) {
      if (mark.kind === "line") pen.segment(x, y, x + 20, y, strokeOf(mark));
      else if (mark.kind === "points") pen.circle(x + 12, y, 4, dotOf(mark));
      else pen.rect(x + 6, y - 6, 13, 12, { term: mark.term, fill: mark.opacity * 0.7, round: 2 });
      pen.text(x + 26, y, mark.name, { anchor: "start", size, term: mark.term });
    }
  }

  // Draws a mark: only as far as `upto` if it grows, and part of the way from `before` if given.
  mark(pen, mark, { upto = Infinity, before, t = 1 } = {}) {
    const { term, opacity } = mark;
    const name = mark.labelled ? mark.name : "";
    const clip = this.clip;
    const moving = before?.kind === mark.kind && before.x?.length === mark.x?.length && t < 1;
    const at = (key, i) =>
      moving && before[key]?.[i] != null ? mix(before[key][i], mark[key][i], t) : mark[key][i];
    const spots = (key) =>
      mark.x
        .filter((x, i) => !mark.grows || (mark.when?.[i] ?? x) <= upto)
        .map((_, i) => {
          const missing = mark[key][i] === null || (this.panel.y.log && mark[key][i] <= 0);
          return missing ? null : [this.x(at("x", i)), this.y(at(key, i))];
        });
    const label = { term, size: this.size - 0.5, halo: true };
    if (mark.kind === "line") {
      const points = spots("y");
      const known = points.filter(Boolean);
      if (known.length === 1) pen.circle(...known[0], 3, { term, fill: 1, clip });
      else pen.line(points, { ...strokeOf(mark), clip });
    } else if (mark.kind === "band") {
      const outline = [...spots("y"), ...spots("top").reverse()].filter(Boolean);
      pen.line(outline, { term, fill: 0.17 * opacity, stroke: 0, closed: true, clip });
    } else if (mark.kind === "points") {
      const dot = ([x, y], i) => {
        const r = mark.sizes ? at("sizes", i) : mark.width;
        return `M${(x - r).toFixed(1)} ${y.toFixed(1)}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
      };
      const dots = spots("y").map((spot, i) => (spot ? dot(spot, i) : ""));
      pen.path(dots.join(""), { ...dotOf(mark), clip });
    } else if (mark.kind === "bars") {
      const gap = mark.x.length > 1 ? this.x(mark.x[1]) - this.x(mark.x[0]) : 60;
      const half = Math.max(Math.min(gap * 0.2 * mark.width, 45), 0.5);
      const base = clamp(this.y(0), this.top, this.bottom);
      const bar = ([x, y]) => `M${x - half} ${base}V${y}H${x + half}V${base}Z`;
      pen.path(spots("y").filter(Boolean).map(bar).join(""), { ...dotOf(mark), clip });
    } else if (mark.kind === "region") {
      const [from, to] = mark.x.map((x) => clamp(this.x(x), this.left, this.right));
      pen.rect(from, this.top, to - from, this.bottom - this.top, { term, fill: 0.1 * opacity });
      if (to - from > textWidth(name, this.size) * 0.9) {
        pen.text((from + to) / 2, this.bottom - 11, name, { ...label, halo: false });
      }
    } else if (mark.kind === "level") {
      const y = this.y(at("y", 0));
      pen.segment(this.left, y, this.right, y, { ...strokeOf(mark), clip });
      pen.text(this.left + 6, y + (y < this.top + 16 ? 10 : -9), name, { ...label, anchor: "start" });
    } else if (mark.kind === "moment") {
      const x = this.x(at("x", 0));
      const top = this.belowLevels(x);
      pen.segment(x, top, x, this.bottom, { ...strokeOf(mark), clip });
      const late = x > this.right - textWidth(name, this.size) - 8;
      pen.text(x + (late ? -5 : 5), top + 8, name, { ...label, anchor: late ? "end" : "start" });
    } else if (mark.kind === "note") {
      const [x, y] = spots("y")[0];
      const half = textWidth(mark.name, this.size) / 2 + 8;
      const middle = clamp(x, this.left + half, this.right - half);
      const above = y - 36 > this.top ? y - 25 : y + 25;
      pen.chip(middle, clamp(above, this.top, this.bottom), mark.name, { term, size: this.size });
    }
  }

  // Where a moment at x begins: the top, unless a level's label is there.
  belowLevels(x) {
    const level = this.panel.marks.find(({ kind, name, labelled }) => kind === "level" && name && labelled);
    const near = level && x < this.left + textWidth(level.name, this.size) + 30;
    return near && this.y(level.y[0]) < this.top + 34 ? this.y(level.y[0]) + 18 : this.top;
  }

  // Reads off the point nearest to the pointer.
  readOut(pen, [px, py], upto = Infinity) {
    let best = { distance: 30 };
    for (const mark of this.panel.marks.filter(({ kind }) => ["line", "points", "bars"].includes(kind))) {
      mark.x.forEach((x, i) => {
        if (mark.y[i] === null || (mark.grows && (mark.when?.[i] ?? x) > upto)) return;
        const distance = Math.hypot(this.x(x) - px, (this.y(mark.y[i]) - py) / 2);
        if (distance < best.distance) best = { distance, x, y: mark.y[i], term: mark.term };
      });
    }
    if (!best.term) return;
    pen.circle(this.x(best.x), this.y(best.y), 4, { term: best.term, fill: 1 });
    const name = `${spelled(best.x)},  ${spelled(best.y)}`;
    this.mark(pen, { kind: "note", x: [best.x], y: [best.y], name, term: best.term });
  }
}

const strokeOf = ({ term, width, dash, opacity }) => ({
  term,
  stroke: width,
  dash,
  opacity,
  cap: dash ? "butt" : "round",
});
const dotOf = ({ term, opacity, hollow }) =>
  hollow ? { term, stroke: 1.6, opacity } : { term, fill: opacity };
