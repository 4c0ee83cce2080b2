// A grid of panels. A frame may add marks of its own, and say how far growing marks have got.

import { mix } from "../pen.js";
import { Plot } from "../plot.js";

const NARROW = 560;
const MIDDLING = 800;

function cells({ panels, columns }, width) {
  const most = width < MIDDLING && columns > 3 ? 2 : columns;
  const across = width < NARROW ? (panels.length > 4 ? 2 : 1) : most;
  let [row, column] = [0, 0];
  const placed = panels.map((panel) => {
    const span = Math.min(panel.span, across);
    if (column + span > across) [row, column] = [row + 1, 0];
    column += span;
    return { row, left: (column - span) / across, share: span / across };
  });
  return { placed, rows: row + 1 };
}

export function leastHeight(data, width) {
  if (data.panels[0].bare) return 90;
  const plot = data.panels.length > 4 ? 125 : width < NARROW ? 260 : data.panels.length === 4 ? 160 : 180;
  // Each long name in a legend may take a line of its own.
  const long = data.panels[0].marks.filter(({ name, labelled }) => labelled && name.length > 30);
  return cells(data, width).rows * (long.length ? 250 + 18 * long.length : plot);
}

// Draws the panels of `data` into a box; other scenes use this for their side panels.
export function drawPanels(stage, data, [left, top, width, height]) {
  const { pen, frame, previous, t, memory } = stage;
  const depends = [data, left, top, width, height];
  pen.layer("panels", depends, () => {
    const { placed, rows } = cells(data, data.stacked ? 0 : width);
    memory.plots = data.panels.map((panel, i) => {
      const { row, left: start, share } = placed[i];
      const gap = rows > 1 ? 6 : 0;
      return new Plot(
        panel,
        left + start * width,
        top + (row * height) / rows,
        share * width,
        height / rows - gap,
        stage.frames.map(({ show }) => show.marks?.[i] ?? []),
      );
    });
    for (const plot of memory.plots) {
      plot.axes(pen);
      for (const mark of plot.panel.marks) if (!mark.grows) plot.mark(pen, mark);
    }
  });
  const { upto = Infinity, marks = [] } = frame.show;
  memory.offsets ??= [];
  pen.layer("marks", null, () => {
    const reach = Number.isFinite(upto) ? mix(previous.show.upto ?? upto, upto, t) + 1e-9 : upto;
    memory.plots.forEach((plot, p) => {
      for (const mark of plot.panel.marks) if (mark.grows) plot.mark(pen, mark, { upto: reach });
      const added = (marks[p] ?? []).map((mark, m) =>
        plot.mark(pen, mark, { before: previous.show.marks?.[p]?.[m], t }),
      );
      if (stage.pointer && !plot.panel.bare && plot.contains(stage.pointer)) {
        added.push(...plot.readOut(stage.pointer, upto).map((mark) => plot.mark(pen, mark)));
      }
      memory.offsets[p] ??= new Map();
      plot.annotate(pen, added, memory.offsets[p]);
    });
  });
}

export function draw(stage) {
  drawPanels(stage, stage.data, [0, 0, stage.width, stage.height]);
}

// Where frames stand along the x axis, pointing at the axis picks the nearest one.
export function pick({ data, memory }, point) {
  const plot = memory.plots.find((each) => each.panel.seeks && each.contains(point));
  if (!plot) return null;
  const distances = data.stops.map((x) => Math.abs(plot.x(x) - point[0]));
  return distances.indexOf(Math.min(...distances));
}

export function rows({ panels }, frame) {
  const table = [["panel", "series", "drawn as", "x axis", "x", "y", "y_top"]];
  panels.forEach(({ title, marks, x }, p) => {
    for (const mark of [...marks, ...(frame.show.marks?.[p] ?? [])]) {
      const series = ["note", "reading"].includes(mark.kind) ? `label: ${mark.name}` : mark.name || title;
      if (mark.kind === "reading") table.push([title, series, mark.kind, x.label, null, null, null]);
      for (let i = 0; i < (mark.x ?? mark.y).length; i++) {
        if (mark.y?.[i] === null) continue;
        table.push([title, series, mark.kind, x.label, mark.x?.[i], mark.y?.[i], mark.top?.[i]]);
      }
    }
  });
  return table;
}
