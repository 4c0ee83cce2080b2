// What stands above a panel: its title, the keys of its marks, and a place for each of its readings.

import { textWidth } from "./pen.js";

const LINE = 18;
const KEY = 26;
const SERIES = ["line", "points", "bars", "band"];

export const strokeOf = ({ term, width, dash, opacity }) => ({
  term,
  stroke: width,
  dash,
  opacity,
  cap: dash ? "butt" : "round",
});
export const dotOf = ({ term, opacity, hollow }) =>
  hollow ? { term, stroke: 1.6, opacity } : { term, fill: opacity };

const readingsAmong = (marks) => marks.filter(({ kind }) => kind === "reading");

// The first reading of any frame has the first place, and so on. Each is as wide as its longest text.
function longestReadings(panel, frames) {
  const longest = [];
  for (const marks of [[], ...frames]) {
    readingsAmong([...panel.marks, ...marks]).forEach((mark, i) => {
      if (!(longest[i]?.name.length >= mark.name.length)) longest[i] = mark;
    });
  }
  return longest;
}

export class Legend {
  // `frames` has the marks that each frame adds to the panel.
  constructor(panel, frames, [left, top, width], size) {
    Object.assign(this, { panel, left, top, width, size });
    const series = panel.marks.filter(({ kind }) => SERIES.includes(kind));
    this.keys = series.filter((mark) => mark.name && mark.labelled).map((mark) => ({ mark, key: mark }));
    // A reading serves as the legend of a line with its term that has none.
    const lines = series.filter((mark) => mark.kind === "line" && mark.name && !mark.labelled);
    const keyOf = ({ term }) => lines.find((mark) => mark.term === term);
    this.places = longestReadings(panel, frames).map((mark) => ({ mark, key: keyOf(mark) }));

    const room = ({ mark, key }) => textWidth(mark.name, size) + (key ? KEY : 0) + 14;
    let [x, y] = [left + textWidth(panel.title, size + 1.5) + 24, top + 10];
    for (const entries of [this.keys, this.places]) {
      // Each group keeps to one line if it can.
      const together = entries.reduce((sum, entry) => sum + room(entry), 0);
      for (const entry of entries) {
        if (x + (entry === entries[0] ? together : room(entry)) > left + width + 8)
          [x, y] = [left + 4, y + LINE];
        Object.assign(entry, { x, y });
        x += room(entry);
      }
    }
    this.height = y - top + 16;
  }

  draw(pen) {
    const { panel, left, top, width, size } = this;
    const style = { anchor: "start", bold: true, size: size + 1.5, term: panel.term, fit: width - 4 };
    pen.text(left + 4, top + 10, panel.title, style);
    for (const entry of this.keys) this.drawEntry(pen, entry, entry.mark, false);
  }

  drawReadings(pen, marks) {
    readingsAmong([...this.panel.marks, ...marks]).forEach((mark, i) => {
      this.drawEntry(pen, this.places[i], mark, true);
    });
  }

  drawEntry(pen, { key, x, y }, { name, term }, bold) {
    if (key?.kind === "line") pen.segment(x, y, x + 20, y, strokeOf(key));
    else if (key?.kind === "points") pen.circle(x + 12, y, 4, dotOf(key));
    else if (key?.hollow) pen.rect(x + 6, y - 6, 13, 12, { ...dotOf(key), round: 2 });
    else if (key) pen.rect(x + 6, y - 6, 13, 12, { term, fill: key.opacity * 0.7, round: 2 });
    const start = x + (key ? KEY : 0);
    const fit = (this.left + this.width - start) * (bold ? 1 : 1.08);
    pen.text(start, y, name, { anchor: "start", size: this.size, term, bold, fit });
  }
}
