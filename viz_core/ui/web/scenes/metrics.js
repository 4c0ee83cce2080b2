// An episode's rewards and discounts are collected, shifted, compounded and summed.

import { mix, textWidth } from "../pen.js";
import { beside, tableOf } from "../tables.js";
import { rows as chartRows, drawPanels } from "./chart.js";
import { paragraphs } from "./paragraphs.js";

const NARROW = 760;
const STAGES = ["collect", "shift", "compound", "sum", "record"];
// Each row's name, colour, and the stage at which it appears.
const ROWS = [
  ["reward r", "reward", 0],
  ["discount d", "discount", 0],
  ["shifted", "discount", 1],
  ["weight w", "delta", 2],
  ["w × r", "return", 3],
];

export const leastHeight = (_, width) => (width < NARROW ? 710 : 240);

export function draw(stage) {
  const { pen, data, frame, t, width, height } = stage;
  const episode = data.episodes[frame.show.episode];
  const reached = STAGES.indexOf(frame.show.kind);
  const newest = frame.show.column ?? episode.steps.length - 1;
  const narrow = width < NARROW;
  const [left, right] = narrow ? [0, width] : [width * 0.135, width * 0.71];
  pen.layer("rules", [data, width], () => {
    stage.memory.below = paragraphs(pen, data.rules, [2, 0, right - 4], 13.5) + 4;
  });
  const { below } = stage.memory;
  const [top, bottom] = narrow ? [below + 140, below + 390] : [below, height - 4];
  // A step has a column and a quantity a row. On a phone they swap, so that the numbers have room.
  const margin = narrow ? 66 : 88;
  const pitch = (right - left - margin) / (narrow ? ROWS.length : 9);
  const rowHeight = (bottom - top - 22) / (narrow ? 9 : ROWS.length);
  const x = (i) => left + margin + (i + 0.5) * pitch;
  const y = (i) => top + 22 + (i + 0.5) * rowHeight;
  const cell = (row, column) => (narrow ? [x(row), y(column)] : [x(column), y(row)]);
  pen.layer("episode", null, () => {
    const box = narrow
      ? [0, below + 24, width, 110]
      : [0, below + 24, left - 14, Math.min(height - below - 52, 190)];
    const [title, total] = narrow
      ? [width / 4, [width * 0.75, below + 12]]
      : [box[2] / 2, [box[2] / 2, height - 12]];
    pen.text(title, below + 11, `episode ${episode.number}`, { bold: true, size: 15 });
    if (reached >= 3)
      pen.text(...total, `G = ${episode.total}`, { term: "return", bold: true, size: 16, fit: box[2] });
    stage.world.draw(pen, box, episode.poses[newest]);
    episode.heads.slice(0, newest + 1).forEach((head, column) => {
      const name = episode.steps[column] === null ? head : `t = ${head}`;
      const place = narrow ? [margin / 2, y(column)] : [x(column), top + 9];
      pen.text(...place, name, { term: "muted", size: 13, fit: narrow ? margin - 2 : pitch });
    });
    ROWS.forEach(([label, term, appears], row) => {
      const band = narrow
        ? [x(row) - pitch / 2 + 1, top, pitch - 2, bottom - top]
        : [left, y(row) - rowHeight / 2 + 2, right - left, rowHeight - 4];
      pen.rect(...band, { term, fill: appears === reached ? 0.15 : 0.05, round: 7 });
      if (narrow) pen.text(x(row), top + 11, label, { term, bold: true, size: 12, fit: pitch - 2 });
      else pen.text(left + 6, y(row), label, { term, bold: true, anchor: "start", size: 15 });
      if (appears > reached) return;
      // Numbers that are too long for their columns take turns on two lines.
      const texts = episode.texts[label];
      const crowded = !narrow && texts.some((text) => textWidth(text, 10) > pitch - 3);
      texts.slice(0, newest + 1).forEach((text, column) => {
        const [across, down] = cell(row, column);
        const line = down + (crowded ? (column % 2 ? 6 : -6) : 0);
        const moving = appears === reached && (reached > 0 || column === newest);
        const from = reached ? cell(row - 1, column - (reached === 1)) : [left - 40, down];
        const progress = moving ? t : 1;
        const fit = (crowded ? 1.6 : 1) * pitch - (narrow ? 4 : 8);
        const style = {
          term,
          size: crowded ? 11.5 : 14,
          fit,
          bold: moving,
          opacity: mix(0.3, 1, progress),
        };
        pen.text(mix(from[0], across, progress), mix(from[1], line, progress), text, style);
      });
    });
  });
  drawPanels(
    stage,
    data.chart,
    narrow ? [0, bottom + 8, width, height - bottom - 8] : [right + 10, 0, width - right - 10, height],
  );
}

export const rows = (data, frame) =>
  beside(tableOf(data.episodes[frame.show.episode].table), chartRows(data.chart, frame));
