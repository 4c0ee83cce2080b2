// Axes and marks for one panel of a chart. Every number arrives ready-made.

import { around, brokenBy, drawLabels, reachOf, Space } from "./labels.js";
import { dotOf, Legend, strokeOf } from "./legend.js";
import { clamp, mix, spelled, textWidth } from "./pen.js";
import { ticks, uncrowded } from "./ticks.js";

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

const GUIDES = ["note", "level", "moment", "region"];

export class Plot {
  // `frames` has the marks that each frame adds to the panel.
  constructor(panel, left, top, width, height, frames = []) {
    this.panel = panel;
    this.small = height < 150 || width < 250;
    this.size = this.small ? 12 : 13.5;
    this.legend = new Legend(panel, frames, [left, top, width], this.size);
    const bare = panel.bare;
    this.right = left + width - (bare ? 4 : 18);
    this.top = top + (bare ? 4 : this.legend.height);
    this.bottom = top + height - (bare ? 4 : panel.x.label ? 38 : 22);
    this.corner = [left, top];
    const bars = panel.marks.find((mark) => mark.kind === "bars" && mark.x.length);
    const [x0, x1, warpX] = extent(panel, "x", bars ? 0.7 / Math.max(bars.x.length - 1, 1) : 0);
    const [y0, y1, warpY] = extent(panel, "y", 0.07);
    this.x = (value) => mix(this.left, this.right, clamp((warpX(value) - x0) / (x1 - x0), -9, 9));
    this.y = (value) => mix(this.bottom, this.top, clamp((warpY(value) - y0) / (y1 - y0), -9, 9));
    this.yTicks = uncrowded(
      ticks(panel.y, y0, y1, (this.bottom - this.top) / 34),
      this.y,
      () => this.size - 1,
    );
    this.yLabel = inLines(panel.y.label, this.size, this.bottom - this.top + OVERHANG);
    this.left = left + (bare ? 4 : this.leftMargin());
    const tickWidth = (text) => textWidth(text, this.size - 0.5) + 2;
    this.xTicks = uncrowded(ticks(panel.x, x0, x1, (this.right - this.left) / 70), this.x, tickWidth);
    this.clip = `M${this.left - 6} ${this.top - 6}H${this.right + 6}V${this.bottom + 6}H${this.left - 6}Z`;
  }

  // Room for the y axis's label and ticks. Only unusually long ticks change it, so panels line up.
  leftMargin() {
    const widths = this.yTicks.map(([, text]) => textWidth(text, this.size - 0.5));
    return 11 + this.yLabel.length * this.size + Math.max(this.size * 2.3, ...widths);
  }

  contains([x, y]) {
    return x >= this.left - 8 && x <= this.right + 8 && y >= this.top && y <= this.bottom + 20;
  }

  axes(pen) {
    const { panel, left, right, top, bottom, size } = this;
    if (panel.bare) return;
    const label = { term: "muted", size: size - 0.5 };
    this.legend.draw(pen);
    for (const [value, text] of this.yTicks) {
      pen.segment(left, this.y(value), right, this.y(value), { term: value === 0 ? "faint" : "grid" });
      pen.text(left - 6, this.y(value), text, { ...label, anchor: "end" });
    }
    for (const [value, text] of this.xTicks) {
      pen.segment(this.x(value), bottom, this.x(value), bottom + 4, { term: "faint" });
      pen.text(this.x(value), bottom + 13, text, label);
    }
    pen.segment(left, top, left, bottom, { term: "grid" });
    if (panel.x.label) {
      const room = (right + 14 - this.corner[0] - this.yLabel.length * size) / 0.92;
      const half = (Math.min(textWidth(panel.x.label, size), room) * 0.92) / 2;
      const middle = Math.min((left + right) / 2, right + 16 - half);
      pen.text(middle, bottom + 29, panel.x.label, { ...label, size, fit: room });
    }
    this.yLabel.forEach((line, i) => {
      const room = bottom - top + OVERHANG;
      const middle = Math.max((top + bottom) / 2, top - 4 + Math.min(textWidth(line, size) * 0.9, room) / 2);
      const turned = { ...label, size, turned: true, fit: room / 0.9 };
      pen.text(this.corner[0] + 9 + i * size, middle, line, turned);
    });
  }

  // Where a mark is on screen: only as far as `upto` if it grows, and part of the way from `before`.
  placed(mark, { upto = Infinity, before, t = 1 } = {}) {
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
    const { left, right, top, bottom } = this;
    const upright = (x) => [x, top, x, bottom];
    switch (mark.kind) {
      case "reading":
        return mark;
      case "level":
        return { ...mark, box: [left, this.y(at("y", 0)), right, this.y(at("y", 0))] };
      case "moment":
        return { ...mark, box: upright(this.x(at("x", 0))) };
      case "region": {
        const [from, to] = mark.x.map((x) => clamp(this.x(x), left, right));
        return { ...mark, box: [from, top, to, bottom] };
      }
      case "band":
        return { ...mark, points: [...spots("y"), ...spots("top").reverse()].filter(Boolean) };
      case "bars": {
        const gap = mark.x.length > 1 ? this.x(mark.x[1]) - this.x(mark.x[0]) : 60;
        const half = Math.max(Math.min(gap * 0.2 * mark.width, 45), 0.5);
        const base = clamp(this.y(0), top, bottom);
        const bar = ([x, y]) => [x - half, Math.min(y, base), x + half, Math.max(y, base)];
        return { ...mark, bars: spots("y").filter(Boolean).map(bar) };
      }
      default:
        return { ...mark, points: spots("y"), radius: (i) => (mark.sizes ? at("sizes", i) : mark.width) };
    }
  }

  // Draws a mark, and gives it as `placed`. Its label, and a moment's line, wait for `annotate`.
  mark(pen, given, progress) {
    const mark = this.placed(given, progress);
    const { kind, term, opacity, points, box } = mark;
    const clip = this.clip;
    if (kind === "line") {
      const known = points.filter(Boolean);
      if (known.length === 1) pen.circle(...known[0], 3, { term, fill: 1, clip });
      else pen.line(points, { ...strokeOf(mark), clip });
    } else if (kind === "band") {
      pen.line(points, { term, fill: 0.17 * opacity, stroke: 0, closed: true, clip });
    } else if (kind === "points") {
      const dot = ([x, y], r) =>
        `M${(x - r).toFixed(1)} ${y.toFixed(1)}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
      const dots = points.map((spot, i) => (spot ? dot(spot, mark.radius(i)) : ""));
      pen.path(dots.join(""), { ...dotOf(mark), clip });
    } else if (kind === "bars") {
      const bar = ([x0, y0, x1, y1]) => `M${x0} ${y1}V${y0}H${x1}V${y1}Z`;
      pen.path(mark.bars.map(bar).join(""), { ...dotOf(mark), clip });
    } else if (kind === "region") {
      pen.rect(box[0], box[1], box[2] - box[0], box[3] - box[1], { term, fill: 0.1 * opacity });
    } else if (kind === "level") {
      pen.segment(...box, { ...strokeOf(mark), clip });
    }
    return mark;
  }

  // Draws the labels and readings of the panel's own marks, and of those placed that the frame has `added`.
  // `offsets` is where the labels were, as `drawLabels` keeps it.
  annotate(pen, added = [], offsets = new Map()) {
    if (this.panel.bare) return;
    this.legend.drawReadings(pen, added);
    this.guides ??= this.panel.marks
      .filter(({ kind }) => GUIDES.includes(kind))
      .map((mark) => this.placed(mark));
    const guides = [...this.guides, ...added.filter(({ kind }) => GUIDES.includes(kind))];
    const labels = guides.flatMap((mark, i) => this.labelOf(mark, `${mark.kind} ${mark.term} ${i}`) ?? []);
    const boxes = labels.length ? drawLabels(pen, this.spaceWith(added), labels, offsets) : [];
    // A moment sweeps across the panel, so it gives way to labels, and they need not dodge it.
    for (const mark of guides.filter(({ kind }) => kind === "moment")) {
      pen.line(brokenBy(boxes, mark.box[0], this.top, this.bottom), { ...strokeOf(mark), clip: this.clip });
    }
  }

  // Growing marks count in full from the start, so that no label has to flee from one.
  spaceWith(added) {
    const bounds = [this.left + 1, this.top - 5, this.right + 14, this.bottom - 1];
    this.space ??= occupy(
      new Space(bounds),
      this.panel.marks.map((mark) => this.placed(mark)),
    );
    return occupy(this.space.copy(), added);
  }

  labelOf({ kind, name, labelled, term, box, points }, key) {
    if (!name || !labelled) return null;
    const chip = kind === "note";
    const label = { key, text: name, term, chip, size: chip ? this.size : this.size - 0.5 };
    const [across, down] = reachOf(label);
    if (chip) {
      if (!points[0]) return null;
      const [x, y] = [clamp(points[0][0], this.left, this.right), clamp(points[0][1], this.top, this.bottom)];
      return { ...label, anchor: around([x, y], 4), home: [x, y - down - 10] };
    }
    const [left, top, right, bottom] = box;
    if (kind === "region") {
      const spare = (right - left) / 2 - across;
      if (spare < 0) return null;
      const middle = (left + right) / 2;
      return {
        ...label,
        anchor: [middle - spare, top, middle + spare, bottom],
        within: true,
        home: [middle, bottom - 11],
      };
    }
    if (left < this.left - 6 || right > this.right + 6 || top < this.top - 6 || bottom > this.bottom + 6)
      return null;
    const home = kind === "level" ? [left + across + 4, top - down - 4] : [left + across + 3, top + 8];
    return { ...label, anchor: box, home };
  }

  // The point nearest to the pointer, as a dot and a note.
  readOut([px, py], upto = Infinity) {
    let best = { distance: 30 };
    for (const mark of this.panel.marks.filter(({ kind }) => ["line", "points", "bars"].includes(kind))) {
      mark.x.forEach((x, i) => {
        if (mark.y[i] === null || (mark.grows && (mark.when?.[i] ?? x) > upto)) return;
        const distance = Math.hypot(this.x(x) - px, (this.y(mark.y[i]) - py) / 2);
        if (distance < best.distance) best = { distance, x, y: mark.y[i], term: mark.term };
      });
    }
    if (!best.term) return [];
    const point = { x: [best.x], y: [best.y], term: best.term, width: 4, opacity: 1, labelled: true };
    const name = `${spelled(best.x)},  ${spelled(best.y)}`;
    return ["points", "note"].map((kind) => ({ ...point, kind, name }));
  }
}

// Takes the room that placed marks cover. Bands and regions are pale enough to write on.
function occupy(space, marks) {
  for (const { kind, points, bars, box, width, radius } of marks) {
    if (kind === "line") space.takeLine(points, width);
    else if (kind === "level") space.take([box[0], box[1] - 1, box[2], box[3] + 1]);
    else if (kind === "bars")
      for (const [x0, y0, x1, y1] of bars) space.take([x0 - 1, y0 - 1, x1 + 1, y1 + 1]);
    else if (kind === "points")
      for (const [i, spot] of points.entries()) if (spot) space.take(around(spot, radius(i) + 1));
  }
  return space;
}
