// A sum tree: sums climb towards the root, and a draw's mass descends to a leaf.

import { mix } from "../pen.js";
import { beside, tableOf } from "../tables.js";
import { rows as chartRows, drawPanels } from "./chart.js";

const NARROW = 760;

export const leastHeight = (_, width) => (width < NARROW ? 480 : 210);

export function draw(stage) {
  const { pen, data, frame, t, width, height } = stage;
  const { sums, texts, node: active, source: from, mass, labels, notes = [] } = frame.show;
  const narrow = width < NARROW;
  const [across, down] = narrow ? [width, height - 190] : [width * 0.73, height];
  const depthOf = (node) => Math.floor(Math.log2(node));
  const place = (node) => [
    ((node - 2 ** depthOf(node) + 0.5) / 2 ** depthOf(node)) * across,
    mix(narrow ? 52 : 31, down - (narrow ? 40 : 58), depthOf(node) / depthOf(data.capacity)),
  ];
  const box = Math.min(70, across / data.capacity - 5);
  pen.layer("tree", null, () => {
    const onPath = (node) =>
      depthOf(active) >= depthOf(node) && active >> (depthOf(active) - depthOf(node)) === node;
    for (let node = 2; node < sums.length; node++) {
      const lit = mass === undefined ? node === from : onPath(node);
      const style = {
        term: lit ? (mass === undefined ? "priority" : "mass:reward") : "grid",
        stroke: 1.5 + (8 * sums[node]) / (sums[1] || 1),
      };
      pen.segment(...place(node), ...place(node >> 1), style);
    }
    for (let node = 1; node < sums.length; node++) {
      const [x, y] = place(node);
      const term = sums[node] ? "priority" : "faint";
      pen.card(x - box / 2, y - 15, box, 30, {
        term,
        stroke: node === active ? 3.5 : 1.2,
        dash: sums[node] ? null : "3 3",
        round: node < data.capacity ? 15 : 5,
      });
      pen.text(x, y, texts[node], {
        fit: box - 5,
        term: sums[node] ? term : "muted",
        bold: true,
        size: narrow ? 13 : 17,
      });
      if (node < data.capacity) continue;
      pen.text(x, y + 28, narrow ? node - data.capacity : `slot ${node - data.capacity}`, {
        term: "muted",
        size: 12.5,
      });
      if (!narrow)
        pen.text(x, y + 45, labels[node - data.capacity] ?? "empty", {
          fit: across / data.capacity - 4,
          term: labels[node - data.capacity] ? "return" : "muted",
          size: 13.5,
        });
    }
    for (const [i, [text, term]] of (mass ? [[mass, "mass:reward"]] : notes).entries()) {
      pen.text(2, 12 + 20 * i, text, { term, bold: true, anchor: "start", size: narrow ? 13 : 16 });
    }
    const [start, end] = [place(from ?? active), place(active)];
    const [x, y] = [mix(start[0], end[0], t), mix(start[1], end[1], t)];
    if (mass !== undefined) {
      pen.circle(x, y - 23, 6, { term: "mass:reward", fill: 1 });
    } else if (frame.formula === "climb" && t < 1) pen.chip(x, y, texts[from], { term: "priority" });
  });
  drawPanels(
    stage,
    data.chart,
    narrow ? [0, down, width, 190] : [across + 10, 0, width - across - 10, height],
  );
}

export function rows(data, frame) {
  const { sums, totals, mass, notes = [] } = frame.show;
  const nodes = [...sums.keys()].slice(1);
  const slot = nodes.map((node) => (node < data.capacity ? null : node - data.capacity));
  const tree = { node: nodes, priority: sums.slice(1), slot, R: slot.map((i) => totals[i]) };
  const worked = { "this step": [mass, ...notes.map(([text]) => text)].filter(Boolean) };
  return beside(tableOf(tree), tableOf(worked), chartRows(data.chart, frame));
}
