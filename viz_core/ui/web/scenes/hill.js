// The hill with its agent, actions and rewards, over each ledge's true value and the critic's.
// Beside it are the charts of how far GAE's estimates fall from the truth.

import { mix } from "../pen.js";
import { beside, tableOf } from "../tables.js";
import { rows as chartRows, drawPanels } from "./chart.js";
import { paragraphs } from "./paragraphs.js";
import { coin, shares, walker } from "./walker.js";

export { pick } from "./chart.js";

const NARROW = 760;
const GUTTER = 76;
const TRUE = { term: "truth:ink", stroke: 1.3, round: 2 };
const CRITIC = { term: "value", fill: 0.85, round: 2 };

export const leastHeight = (_, width) => (width < NARROW ? 820 : 260);

function ledges(pen, { table, texts, moves }, x, column, [summit, foot]) {
  const count = table.reward.length;
  const y = (ledge) => mix(foot - 20, summit, ledge / (count - 1));
  const outline = table.reward.flatMap((_, i) => [-1, 1].map((side) => [x(i) + (side * column) / 2, y(i)]));
  const base = [outline.at(-1), outline[0]].map(([edge]) => [edge, foot]);
  pen.line([...outline, ...base], { term: "discount", fill: 0.12, stroke: 0, closed: true });
  pen.line(outline, { term: "muted", stroke: 2 });
  pen.text(2, foot - 9, "reward", { term: "reward", bold: true, anchor: "start", size: 13.5 });
  shares(table.reward).forEach((share, i) => {
    coin(pen, x(i), y(i) - 11, share);
    pen.text(x(i), foot - 9, texts.reward[i], { term: "reward", size: 13.5, bold: true });
  });
  walker(pen, x(0), y(0), 28);
  const move = (from, to, name) => {
    const spot = (ledge) => [x(ledge) + Math.sign(from + to - 2 * ledge) * 12, y(ledge) - 24];
    const style = { term: "action:policy", stroke: 2, size: 13, bold: true };
    pen.arrow(spot(from), spot(to), 12 * (to - from), style);
    const low = Math.min(from, to);
    pen.text(x(low) + column * 0.3, y(low + 1) - 38, name, { ...style, anchor: "end" });
  };
  move(0, 1, moves[1]);
  move(count - 1, count - 2, moves[0]);
}

function values(pen, { table, texts }, x, [top, bottom]) {
  const names = ["true value", "critic's value"];
  const all = [0, ...names.flatMap((name) => table[name])];
  const [low, high] = [Math.min(...all), Math.max(...all)];
  const y = (value) => mix(bottom - 36, top + 6, (value - low) / (high - low || 1));
  pen.text(2, (top + bottom) / 2 - 16, texts.when, { term: "muted", anchor: "start", size: 13 });
  [TRUE, CRITIC].forEach((style, row) => {
    const label = { term: style.term, size: 13.5 };
    const line = bottom - 25 + 17 * row;
    pen.text(2, line, names[row], { ...label, bold: true, anchor: "start", fit: GUTTER + 12 });
    table[names[row]].forEach((value, i) => {
      pen.rect(x(i) - 15 + 16 * row, y(0), 14, y(value) - y(0) || -1, style);
      pen.text(x(i), line, texts[names[row]][i], label);
    });
  });
}

export function draw(stage) {
  const { pen, data, width, height } = stage;
  const narrow = width < NARROW;
  const [across, down] = narrow ? [width - 2, 320] : [width * 0.32, height];
  const [left, top] = narrow ? [0, down + 12] : [across + 22, 0];
  pen.layer("hill", [data, width, height], () => {
    const { hill } = data;
    const column = (across - GUTTER) / hill.table.reward.length;
    const x = (ledge) => GUTTER + (ledge + 0.5) * column;
    const sky = paragraphs(pen, [hill.rules], [2, 0, across], 13.5);
    const foot = down - Math.max(68, down * 0.28);
    ledges(pen, hill, x, column, [sky + (narrow ? 54 : 46), foot]);
    values(pen, hill, x, [foot, down]);
  });
  drawPanels(stage, data, [left, top, width - left, height - top]);
}

export const rows = (data, frame) => beside(chartRows(data, frame), tableOf(data.hill.table));
