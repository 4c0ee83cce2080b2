// Where the rows, columns, loupe and handles of the GAE picture go.

import { clamp, mix } from "../pen.js";

const NARROW = 760;
const ROOMY = 58;
// Each row's term, its name in the table, its symbol, and its name on screen if that differs.
export const ROWS = [
  ["reward", "reward", "r"],
  ["value", "value", "V"],
  ["delta", "TD error", "δ"],
  ["advantage", "advantage", "A"],
  ["return", "return", "R", "target"],
];

export const leastHeight = (_, width) => (width < NARROW ? 735 : 250);

// The rows and columns of `count` steps, between `left` and `right`.
function grid({ table, second: other }, page, left, right, count) {
  const wrong = other?.numbers;
  const column = (right - left) / count;
  const roomy = column >= ROOMY;
  const dense = column < page.least;
  const extra = wrong ? 16 : 0;
  const rows = {};
  let top = page.ground + 3;
  const each = (page.bottom - top - extra) / ROWS.length;
  for (const [term, name] of ROWS) {
    const second = term === "advantage" ? extra : 0;
    const tall = each + second;
    const shared = [...table["TD error"], ...table.advantage, ...(wrong ?? [])];
    const all = term === "delta" || term === "advantage" ? shared : table[name];
    const [low, high] = [Math.min(0, ...all), Math.max(0, ...all)];
    const [ceiling, floor] = [top + 4, top + tall - (roomy || dense ? 4 : 19 + second)];
    const middle = top + tall / 2;
    const line = roomy || dense ? middle - second * 0.65 : floor + 10;
    const y = (value) => mix(floor, ceiling, (value - low) / (high - low || 1));
    rows[term] = { name, top, tall, middle, line, y };
    top += tall;
  }
  rows.wrong = { ...rows.advantage, name: other?.name, line: rows.advantage.line + (roomy ? 21 : 17) };
  const x = (t) => left + (t + 0.5) * column;
  const steps = [...table.reward.keys()];
  return { ...page, left, right, column, roomy, dense, inset: Math.min(column / 2 - 4, 32), rows, x, steps };
}

export function layOut({ data, width, height }) {
  const narrow = width < NARROW;
  const left = narrow ? 25 : 100;
  const right = narrow ? width - 8 : width - Math.max(255, width * 0.23);
  const head = narrow ? 56 : 42;
  const bottom = narrow ? height - 345 : height;
  const ground = head + clamp((bottom - head) * 0.21, 42, narrow ? 58 : 76);
  const side = narrow ? [0, bottom + 43, width, 302] : [right + 16, 0, width - right - 16, height];
  const least = narrow ? 26 : 40; // the narrowest column that holds its numbers
  const page = { narrow, head, ground, bottom, side, least };
  const count = data.table.reward.length;
  if ((right - left) / count >= (narrow ? least : ROOMY)) return grid(data, page, left, right, count);
  const edge = left + (narrow ? 150 : 172);
  return { ...grid(data, page, edge + 14, right, count), loupe: grid(data, page, left, edge, 2) };
}

export const loupeOn = ({ loupe }, t) => ({
  ...loupe,
  x: (step) => loupe.x(step - t),
  steps: loupe.steps.slice(t, t + 2),
});

// Each reward and value can be dragged, and the ring after a step sets its ending.
export function handles(at, { table }) {
  return table.reward.flatMap((_, step) => {
    const [left, wall] = [at.x(step) - at.column / 2, at.x(step) + at.column / 2];
    const numbers = ["reward", "value"].map((name) => {
      const { top, tall, middle, y } = at.rows[name];
      const box = [left, top + 1, at.column, tall - 2];
      const knob = at.column > 76 ? [at.x(step) - at.inset - 5, middle] : null;
      return { name, step, box, knob, perUnit: y(0) - y(1) };
    });
    const reach = Math.min(at.column / (at.dense ? 2 : 4), 13);
    const box = [wall - reach, at.head - 23, 2 * reach, 27];
    const small = at.column >= 9 ? [wall, at.head, 2.5] : null;
    const knob = at.dense ? small : [wall, at.head - 10];
    return [...numbers, { name: "ending", step, box, knob }];
  });
}

export const stepAt = (at, [x, y]) =>
  x < at.left || x >= at.right || y > at.bottom ? null : Math.floor((x - at.left) / at.column);
