// One update: the agent at one step with that step's numbers, beside a chart under a filmstrip.

import { clamp, mix } from "../pen.js";
import * as chart from "./chart.js";
import { filmstrip, still } from "./filmstrip.js";

export const rows = chart.rows;

const NARROW = 900;
const PHONE = 560;
const LONE_PANEL = 220;
const AGENT_WIDTH = 205;
const AGENT_HEIGHT = 140;
const STRIP = 46;
const LINE = 19;
const calm = matchMedia("(prefers-reduced-motion: reduce)");

export const leastHeight = (data, width) =>
  STRIP + (width < PHONE ? LONE_PANEL : chart.leastHeight(data, width)) + (width < NARROW ? AGENT_HEIGHT : 0);

// A phone has room for one panel, so it gets the stage as if only the frame's own were there.
function withOnePanel(stage) {
  const { data, frame, previous, frames, memory } = stage;
  const { panel } = frame.show;
  const cut = ({ show }) => ({ show: { ...show, marks: show.marks?.slice(panel, panel + 1) } });
  if (memory.lone?.panels[0] !== data.panels[panel])
    memory.lone = { panels: [data.panels[panel]], columns: 1 };
  return { ...stage, data: memory.lone, frame: cut(frame), previous: cut(previous), frames: frames.map(cut) };
}

// The step under the pointer, if it has been collected by now.
function pointedAt({ pointer, memory, frame }, last) {
  const within = (plot) =>
    plot.contains(pointer) ||
    (memory.strips.includes(plot) && plot.contains([pointer[0], plot.top]) && isInStrip(plot, pointer[1]));
  const plot = pointer && memory.stepped.find(within);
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
  const pointer = stage.pointer && memory.ratios?.contains(stage.pointer) ? stage.pointer : null;
  const shown = width < PHONE ? withOnePanel(stage) : stage;
  const hasSteps = shown.data.panels[0] !== data.panels[2];
  const below = top + (hasSteps ? STRIP : 0);
  chart.drawPanels({ ...shown, pointer }, shown.data, [left, below, width - left, height - below]);
  const last = data.titles.length - 1;
  memory.ratios = memory.plots.find(({ panel }) => panel === data.panels[2]);
  memory.stepped = memory.plots.filter((plot) => plot !== memory.ratios);
  memory.strips = memory.stepped.filter(({ corner }) => corner[1] === below);

  const reach = Math.round(mix(previous.show.upto ?? last, frame.show.upto ?? last, t));
  pen.layer("film", [memory.plots, reach], () => {
    const steps = data.titles.slice(0, reach + 1).map((_, i) => i);
    for (const { x } of memory.strips) {
      const strip = { x, column: x(1) - x(0), top, height: STRIP - 2 };
      filmstrip(pen, world, data.film, steps, strip);
    }
  });

  const step = pointedAt(stage, last) ?? played(stage);
  pen.layer("cursor", null, () => {
    for (const { x, top, bottom } of memory.stepped) {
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
    const [x, y, anchor] = narrow
      ? [width - 8, 10, "end"]
      : [memory.stepped[1].right + 22, STRIP / 2, "start"];
    if (world.caveat) pen.text(x, y, world.caveat, { anchor, term: "muted", size: 12 });
  });
}

export const dispose = (memory) => clearTimeout(memory.timer);
