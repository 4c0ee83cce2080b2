// A run at a glance: the maps of its policy and values, its return, and one other curve at a time.

import { mix } from "../pen.js";
import { Plot } from "../plot.js";
import { rows as chartRows } from "./chart.js";
import { drawMap, drawTrail, mapRows, readOut } from "./maps.js";
import { LINE, linesOf, paragraph, widthOf } from "./paragraph.js";
import { trail } from "./trail.js";

const WIDE = 700;
const TWO_MAPS = 480;
const TAB = 24;
const PROMPT = "Pick a diagnostic:";

// The box of each part, and the height that they need if they are stacked.
function layOut({ maps, explanations, begun }, width, height) {
  const isWide = width >= WIDE;
  const room = isWide ? width * 0.62 : width;
  const perRow = room >= TWO_MAPS - 40 ? 4 : 2;
  const tabsHeight = begun ? (TAB * 8) / perRow : 0;
  const linesIn = (texts, across) => Math.max(2, ...texts.map((text) => linesOf(text, across).length));
  const explanationHeight = begun ? LINE * linesIn(explanations, room - 14) : 0;
  const boxes = { perRow };
  let y = 0;
  const next = (tall) => {
    y += tall;
    return [0, y - tall, room, tall];
  };
  if (maps) {
    const isPair = isWide || width >= TWO_MAPS;
    const across = isPair ? room / 2 : room;
    const words = LINE * linesIn([maps.policy.says, maps.value.says], across - 14) + 2;
    const about = LINE * linesOf(maps.about, room - 14).length + 12;
    const tall = isWide ? height - about - tabsHeight - explanationHeight - 4 : 250 + words;
    const top = next(isPair ? tall : 2 * tall + 10)[1];
    boxes.policy = [0, top, across, tall - words];
    boxes.value = [isPair ? across : 0, isPair ? top : top + tall + 10, across, tall - words];
    boxes.about = next(about);
  }
  if (!isWide || !maps) {
    boxes.return = next(isWide ? height - tabsHeight - explanationHeight - 14 : 220);
    next(10);
  }
  boxes.tabs = next(tabsHeight + 4);
  boxes.explanation = next(explanationHeight + (isWide ? 0 : 8));
  if (isWide) {
    const split = maps ? Math.round(height * (begun ? 0.58 : 1)) : 0;
    boxes.return ??= [room, 0, width - room + 8, split - 2];
    boxes.other = [room, split, width - room + 8, height - split];
  } else boxes.other = next(begun ? 170 : 0);
  return { ...boxes, height: y };
}

export const leastHeight = (data, width) => (width >= WIDE ? 298 : layOut(data, width, 0).height);

function sparkline(pen, { marks: [{ y }], term }, [left, top, width, height]) {
  const known = y.filter((value) => value !== null);
  const [low, high] = [Math.min(...known), Math.max(...known)];
  const point = (value, i) => [
    left + (width * i) / Math.max(y.length - 1, 1),
    mix(top + height, top, high > low ? (value - low) / (high - low) : 0.5),
  ];
  pen.line(
    y.map((value, i) => value !== null && point(value, i)),
    { term, stroke: 1.3 },
  );
}

// Each tab's left, top and width. A row is shared out by the lengths of its names.
function tabPlaces(names, [left, top, width], perRow) {
  const weights = names.map((name, i) => (i ? name.length + 8 : PROMPT.length));
  const total = (from, to) => weights.slice(from, to).reduce((sum, weight) => sum + weight, 0);
  return weights.map((weight, i) => {
    const first = i - (i % perRow);
    const unit = (width - 10) / total(first, first + perRow);
    return [left + 4 + unit * total(first, i), top + (first / perRow) * TAB, unit * weight - 4];
  });
}

// The tabs are drawn, so that an export has them. Clear buttons over them take pointer and keyboard.
function drawTabs({ pen, data, memory, zoom }, box, perRow) {
  const words = { anchor: "start", size: 13 };
  const places = tabPlaces(data.names, box, perRow);
  pen.text(places[0][0], places[0][1] + 10.5, PROMPT, { ...words, term: "muted" });
  for (let i = 1; i < places.length; i++) {
    const [x, y, width] = places[i];
    const panel = data.panels[i];
    const isChosen = i === memory.chosen;
    const name = `${data.cited.includes(i) ? "! " : ""}${data.names[i]}`;
    const rim = isChosen ? { term: `tab:${panel.term.split(":").at(-1)}`, stroke: 1.5 } : { term: "grid" };
    pen.rect(x, y, width, TAB - 3, { stroke: 1, round: 7, fill: isChosen ? 0.06 : 0.3, ...rim });
    pen.text(x + 6, y + 10.5, name, { ...words, term: panel.term, bold: isChosen });
    const start = 12 + widthOf(name, 13) * 1.07;
    sparkline(pen, panel, [x + start, y + 4, Math.max(width - start - 6, 0), TAB - 11]);
    const button = memory.buttons.children[i - 1];
    const [left, top, across, down] = [x, y - 1.5, width, TAB].map((length) => `${length * zoom}px`);
    Object.assign(button.style, { left, top, width: across, height: down });
    button.ariaLabel = `${panel.title}. ${data.explanations[i]}`;
    button.ariaPressed = isChosen;
  }
}

function begin({ host, data, memory, redraw }) {
  memory.buttons = host.appendChild(Object.assign(document.createElement("div"), { className: "lens-tabs" }));
  for (let i = 1; i < data.panels.length; i++) {
    const choose = () => {
      memory.chosen = i;
      redraw();
    };
    const button = Object.assign(document.createElement("button"), { type: "button" });
    memory.buttons.append(Object.assign(button, { onclick: choose, onfocus: choose }));
  }
  memory.redraw = redraw;
  trail.listeners.add(redraw);
}

export function dispose({ buttons, redraw }) {
  buttons?.remove();
  trail.listeners.delete(redraw);
}

function plotted(pen, panel, box) {
  const plot = new Plot(panel, ...box);
  plot.axes(pen);
  for (const mark of panel.marks) plot.mark(pen, mark);
  return plot;
}

export function draw(stage) {
  const { pen, data, width, height, memory, pointer, zoom } = stage;
  if (!memory.buttons) begin(stage);
  if (data.cited[0] !== memory.cited) memory.chosen = data.cited[0] ?? memory.chosen;
  memory.cited = data.cited[0];
  memory.chosen ??= 1;

  pen.layer("run", [data, width, height], () => {
    memory.boxes = layOut(data, width, height);
    const { boxes } = memory;
    memory.grounds = (data.maps ? ["policy", "value"] : []).map((term) => {
      const [left, top, across, down] = boxes[term];
      paragraph(pen, [left + 4, top + down + 1, across - 14], data.maps[term].says);
      return drawMap(pen, data.maps, term, boxes[term]);
    });
    if (data.maps) paragraph(pen, [4, boxes.about[1], boxes.about[2] - 14], data.maps.about, "muted");
    memory.returns = plotted(pen, data.panels[0], boxes.return);
  });
  const { boxes, chosen } = memory;
  const explained = pointer && memory.returns.contains(pointer) ? 0 : chosen;
  pen.layer("diagnostic", [data, width, height, zoom, chosen, explained], () => {
    memory.buttons.hidden = !data.begun;
    memory.other = null;
    if (!data.begun) return;
    drawTabs(stage, boxes.tabs, boxes.perRow);
    paragraph(pen, [4, boxes.explanation[1], boxes.explanation[2] - 14], data.explanations[explained]);
    memory.other = plotted(pen, data.panels[chosen], boxes.other);
  });
  pen.layer("trail", null, () => {
    for (const ground of memory.grounds) drawTrail(pen, ground, trail.spots);
  });
  pen.layer("pointer", [memory.returns, memory.other, pointer], () => {
    for (const plot of [memory.returns, memory.other].filter(Boolean)) {
      const readings = pointer && plot.contains(pointer) ? plot.readOut(pointer) : [];
      const drawn = readings.map((mark) => plot.mark(pen, mark));
      plot.annotate(pen, drawn, new Map());
    }
    if (pointer) for (const ground of memory.grounds) readOut(pen, ground, pointer);
  });
}

export function rows(data, frame) {
  const [header, ...curves] = chartRows(data, frame);
  return [
    [...header, "cell"],
    ...curves.map((row) => [...row, null]),
    ...(data.maps ? mapRows(data.maps) : []),
  ];
}
