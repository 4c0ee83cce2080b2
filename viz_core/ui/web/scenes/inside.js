// One update: the agent at one step with that step's numbers, beside a chart under a filmstrip.

import { clamp, mix } from "../pen.js";
import * as chart from "./chart.js";
import { filmstrip, still } from "./filmstrip.js";

export const rows = chart.rows;

const NARROW = 900;
const AGENT_WIDTH = 205;
const AGENT_HEIGHT = 140;
const STRIP = 46;
const LINE = 19;
const calm = matchMedia("(prefers-reduced-motion: reduce)");

export const leastHeight = (data, width) =>
  STRIP + chart.leastHeight(data, width) + (width < NARROW ? AGENT_HEIGHT : 0);

// The step under the pointer, if it has been collected by now.
function pointedAt({ pointer, memory, frame }, last) {
  const within = (plot, i) =>
    plot.contains(pointer) ||
    (memory.strips.includes(i) && plot.contains([pointer[0], plot.top]) && isInStrip(plot, pointer[1]));
  const plot = pointer && memory.plots.slice(0, 2).find(within);
  if (!plot) return null;
  return clamp(Math.round((pointer[0] - plot.x(0)) / (plot.x(1) - plot.x(0))), 0, frame.show.upto ?? last);
}

const isInStrip = (plot, y) => y >= plot.corner[1] - STRIP && y < plot.top;

// On the first frame the agent plays its steps over and over. After that it follows the playhead.
function played(stage) {
  const { index, frame, previous, t, data, memory } = stage;
  if (index > 0 || calm.matches) return Math.round(mix(previous.show.step, frame.show.step, t));
  memory.began ??= performance.now();
  memory.timer = setTimeout(stage.redraw, 1000 * data.seconds);
  return Math.floor((performance.now() - memory.began) / (1000 * data.seconds)) % (frame.show.step + 1);
}

function agent({ pen, world, data, frame }, step, picture, [left, top, width]) {
  pen.text(picture[0] + 4, 10, data.titles[step], { anchor: "start", bold: true, size: 15 });
  still(pen, world, data.film, step, picture);
  const shown = data.collected.map(({ name, term, texts }) => [name, term, texts[step]]);
  if (step >= frame.show.scored) shown.push([data.score.name, data.score.term, data.score.texts[step]]);
  if (frame.show.ratio && step === frame.show.step) shown.push(["ratio", "ratio", frame.show.ratio]);
  shown.forEach(([name, term, text], i) => {
    pen.text(left, top + i * LINE, name, { anchor: "start", term });
    pen.text(left + width, top + i * LINE, text, { anchor: "end", term, bold: true });
  });
}

export function draw(stage) {
  const { pen, world, data, frame, previous, t, memory, width, height } = stage;
  clearTimeout(memory.timer);
  const narrow = width < NARROW;
  const [left, top] = narrow ? [0, AGENT_HEIGHT] : [AGENT_WIDTH, 0];
  if (!memory.plots) pen.layer("cursor", null, () => {}); // made first, so that it lies underneath
  // The agent's numbers are the read-out of the first two panels, so only the third gets its own.
  const pointer = stage.pointer && memory.plots?.[2].contains(stage.pointer) ? stage.pointer : null;
  chart.drawPanels({ ...stage, pointer }, data, [left, top + STRIP, width - left, height - top - STRIP]);
  const last = data.titles.length - 1;
  const [collect, score] = memory.plots;
  memory.strips = score.corner[1] === collect.corner[1] ? [0, 1] : [0];

  const reach = Math.round(mix(previous.show.upto ?? last, frame.show.upto ?? last, t));
  pen.layer("film", [memory.plots, reach], () => {
    const steps = data.titles.slice(0, reach + 1).map((_, i) => i);
    for (const { x } of memory.strips.map((i) => memory.plots[i])) {
      const strip = { x, column: x(1) - x(0), top, height: STRIP - 2 };
      filmstrip(pen, world, data.film, steps, strip);
    }
  });

  const step = pointedAt(stage, last) ?? played(stage);
  pen.layer("cursor", null, () => {
    for (const { x, top, bottom } of [collect, score]) {
      const half = Math.max(2, (x(1) - x(0)) / 2);
      pen.rect(x(step) - half, top, 2 * half, bottom - top, { term: "accent", fill: 0.18 });
    }
  });
  pen.layer("agent", null, () => {
    const numbers = 5 * LINE;
    const picture = narrow
      ? [0, 24, width / 2, AGENT_HEIGHT - 32]
      : [0, 24, left - 20, height - numbers - 44];
    const table = narrow
      ? [width / 2 + 16, 34, Math.min(170, width / 2 - 24)]
      : [6, height - numbers + 6, left - 32];
    agent(stage, step, picture, table);
    const [x, y, anchor] = narrow ? [width - 8, 10, "end"] : [score.right + 22, STRIP / 2, "start"];
    if (world.caveat) pen.text(x, y, world.caveat, { anchor, term: "muted", size: 12 });
  });
}

export const dispose = (memory) => clearTimeout(memory.timer);
