// Finds each label a free place near what it names, and keeps it there from one drawing to the next.
// A box is [left, top, right, bottom].

import { clamp, mix, textWidth } from "./pen.js";

const CELL = 2;
const STRIDE = 4; // between the places that are tried
const FAR = 12; // from here on a label gets a leader line
// What a place costs, for each pixel from the anchor, from the last place and from the label's home.
const [APART, MOVED, AWAY] = [2, 1, 0.4];
const COVERING = 500; // and for each cell that it covers

export const around = ([x, y], across, down = across) => [x - across, y - down, x + across, y + down];
const overlap = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];
const nearest = (box, [x, y]) => [clamp(x, box[0], box[2]), clamp(y, box[1], box[3])];
const length = (dx, dy) => Math.sqrt(dx * dx + dy * dy);

// Calls `visit` at points along a segment, at most `apart` from each other.
function along([x0, y0], [x1, y1], apart, visit) {
  const steps = Math.ceil(length(x1 - x0, y1 - y0) / apart) || 1;
  for (let i = 0; i <= steps; i++) visit(mix(x0, x1, i / steps), mix(y0, y1, i / steps));
}

// An area as a grid of cells, each taken or free.
export class Space {
  constructor(bounds, taken) {
    this.bounds = bounds;
    this.columns = Math.max(Math.ceil((bounds[2] - bounds[0]) / CELL), 0) + 1;
    this.rows = Math.max(Math.ceil((bounds[3] - bounds[1]) / CELL), 0) + 1;
    this.taken = taken?.slice() ?? new Uint8Array(this.columns * this.rows);
  }

  copy() {
    return new Space(this.bounds, this.taken);
  }

  // The cells that a box touches, from the first to before the last.
  cells([left, top, right, bottom]) {
    const [x, y] = this.bounds;
    return [
      clamp(Math.floor((left - x) / CELL), 0, this.columns),
      clamp(Math.floor((top - y) / CELL), 0, this.rows),
      clamp(Math.ceil((right - x) / CELL), 0, this.columns),
      clamp(Math.ceil((bottom - y) / CELL), 0, this.rows),
    ];
  }

  take(box) {
    const [left, top, right, bottom] = this.cells(box);
    for (let row = top; row < bottom; row++) {
      for (let column = left; column < right; column++) this.taken[row * this.columns + column] = 1;
    }
    this.sums = null;
  }

  // A line as `Pen.line` takes it.
  takeLine(points, width) {
    const take = (x, y) => this.take(around([x, y], width / 2 + 0.5));
    points.forEach((point, i) => {
      if (point) along(points[i - 1] ?? point, point, Math.max(CELL, width / 4), take);
    });
  }

  // How many taken cells a box touches: four look-ups in a table of running sums.
  covered(box) {
    this.sums ??= this.runningSums();
    const [left, top, right, bottom] = this.cells(box);
    const { sums } = this;
    const [above, below] = [top * (this.columns + 1), bottom * (this.columns + 1)];
    return sums[below + right] - sums[below + left] - sums[above + right] + sums[above + left];
  }

  runningSums() {
    const wide = this.columns + 1;
    const sums = new Uint32Array(wide * (this.rows + 1));
    for (let row = 0; row < this.rows; row++) {
      let inRow = 0;
      for (let column = 0; column < this.columns; column++) {
        inRow += this.taken[row * this.columns + column];
        sums[(row + 1) * wide + column + 1] = sums[row * wide + column + 1] + inRow;
      }
    }
    return sums;
  }
}

function leaderOf(box, anchor) {
  const from = nearest(anchor, [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2]);
  const to = nearest(box, from);
  return length(to[0] - from[0], to[1] - from[1]) > FAR ? [from, to] : null;
}

function crosses(leader, box) {
  let found = false;
  if (leader)
    along(...leader, CELL, (x, y) => {
      found ||= overlap(box, [x, y, x, y]);
    });
  return found;
}

// The cheapest centre for a label. Places are tried in rings round the last one, since that is
// usually still good, until the move alone costs more than the best so far.
function cheapest(space, { anchor, home, within, across, down }, last, others) {
  const [left, top, right, bottom] = space.bounds;
  const centres = [left + across, top + down, right - across, bottom - down];
  const start = nearest(centres, last ?? home);
  const perPixel = last ? MOVED : AWAY;
  let best = { cost: Infinity };
  const consider = (x, y) => {
    const gapX = Math.max(anchor[0] - x - across, x - across - anchor[2], 0);
    const gapY = Math.max(anchor[1] - y - down, y - down - anchor[3], 0);
    let cost = APART * Math.max(length(gapX, gapY), FAR / 2) + AWAY * length(x - home[0], y - home[1]);
    if (last) cost += MOVED * length(x - start[0], y - start[1]);
    if (cost >= best.cost) return;
    const box = around([x, y], across, down);
    cost += COVERING * space.covered(box);
    if (!within && overlap(box, anchor)) cost += COVERING;
    if (cost >= best.cost) return;
    const leader = leaderOf(box, anchor);
    for (const other of others) {
      if (overlap(box, other.box)) cost += 100 * COVERING;
      if (crosses(leader, other.box) || crosses(other.leader, box)) cost += COVERING;
    }
    if (cost < best.cost) best = { cost, centre: [x, y], box, leader };
  };
  const widest = Math.max(right - left, bottom - top, 0);
  for (let reach = 0; reach <= widest && reach * perPixel < best.cost; reach += STRIDE) {
    for (let dy = -reach; dy <= reach; dy += STRIDE) {
      const y = start[1] + dy;
      if (dy && (y < centres[1] || y > centres[3])) continue;
      for (let dx = -reach; dx <= reach; dx += Math.abs(dy) === reach ? STRIDE : 2 * reach) {
        const x = start[0] + dx;
        if (!dx || (x >= centres[0] && x <= centres[2])) consider(x, y);
      }
    }
  }
  return best;
}

// Half the width and half the height that a label needs.
export function reachOf({ text, size, chip }) {
  return chip
    ? [textWidth(text, size) / 2 + 10, size * 0.8 + 2]
    : [textWidth(text, size) / 2 + 2, size * 0.6];
}

// Draws labels, in their order, where `space` is free, and gives their boxes.
// Each has a `key`, its `text`, a `chip` or not, the style of a text, an `anchor`, which is the box that
// it names and stands beside or `within`, and a `home`, where its centre would best be.
// The map `offsets` lasts between drawings.
export function drawLabels(pen, space, labels, offsets) {
  const placed = [];
  for (const label of labels) {
    const { key, text, chip, home, term, size, bold } = label;
    const [across, down] = reachOf(label);
    const last = offsets.get(key)?.map((offset, i) => home[i] + offset);
    const { centre, box, leader } = cheapest(space, { ...label, across, down }, last, placed);
    if (!centre) continue;
    offsets.set(key, [centre[0] - home[0], centre[1] - home[1]]);
    placed.push({ box, leader });
    pen.line(leader ?? [], { term, opacity: 0.6 });
    if (chip) pen.chip(...centre, text, { term, size });
    else pen.text(...centre, text, { term, size, bold, halo: true });
  }
  return placed.map(({ box }) => box);
}

// An upright line as `Pen.line` takes it, with a gap wherever it would run through one of the boxes.
export function brokenBy(boxes, x, top, bottom) {
  const points = [];
  let from = top;
  const crossed = boxes.filter((box) => box[0] < x && x < box[2]).sort((a, b) => a[1] - b[1]);
  for (const [, above, , below] of [...crossed, [x, bottom, x, bottom]]) {
    if (from < above) points.push([x, from], [x, above], null);
    from = Math.max(from, below);
  }
  return points;
}
