// The agent at its task, with what it was thinking beside it: action probabilities and value.

import { clamp, mix } from "../pen.js";
import { LINE, linesOf, paragraph } from "./paragraph.js";
import { announce } from "./trail.js";

export const leastHeight = ({ actions }) => 210 + 21 * actions.length;

function gauge(pen, [x, y, width], name, share, text, style) {
  pen.text(x, y, name, { anchor: "start", size: 13.5, term: style.term, bold: style.bold });
  pen.rect(x + 84, y - 6, width - 146, 12, { term: "grid", fill: 1, round: 6 });
  pen.rect(x + 84, y - 6, (width - 146) * clamp(share, 0, 1), 12, { round: 6, ...style });
  pen.text(x + width, y, text, { anchor: "end", size: 13.5, term: style.term });
}

export const dispose = () => announce({});

export function draw({ pen, world, data, index, width, height, memory }) {
  const { table, texts, actions } = data;
  const lines = (actions.length || 1) + 1;
  const top = height - lines * 21;
  announce(data, index);
  pen.layer("brief", [data, width], () => {
    paragraph(pen, [2, 22, width - 4], data.brief);
    memory.briefEnds = 26 + LINE * linesOf(data.brief, width - 4).length;
  });
  pen.layer("world", null, () => {
    pen.text(2, 10, data.title, { anchor: "start", bold: true, size: 15, fit: (width - 94) * 1.12 });
    pen.text(width - 2, 10, `return ${texts.return[index]}`, {
      anchor: "end",
      bold: true,
      size: 15,
      term: "reward",
    });
    world.draw(
      pen,
      [0, memory.briefEnds, width, top - 6 - memory.briefEnds],
      data.poses[index],
      data.scenery,
    );
  });
  pen.layer("mind", null, () => {
    const row = (i) => [2, top + 10 + i * 21, width - 4];
    actions.forEach((name, i) => {
      const chosen = table.action[index] === i;
      const p = table[`p(${name})`][index];
      gauge(pen, row(i), `${chosen ? "▸ " : ""}${name}`, p, texts[`p(${name})`][index], {
        term: "policy",
        fill: chosen ? 1 : 0.4,
      });
    });
    if (!actions.length) {
      const [low, high] = data.bounds;
      const [x, y, room] = row(0);
      const place = (value) => mix(x + 84, x + room - 62, clamp((value - low) / (high - low), 0, 1));
      const [mean, spread] = [table.mean[index], table.σ[index]];
      gauge(pen, row(0), "action ± σ", 0, texts.action[index], { term: "policy" });
      const from = place(mean - spread);
      pen.rect(from, y - 6, place(mean + spread) - from, 12, { term: "policy", fill: 0.4, round: 6 });
      pen.circle(place(table.action[index]), y, 6, { term: "policy", fill: 1 });
    }
    if (!table.value) {
      pen.text(2, row(lines - 1)[1], "REINFORCE has no critic.", {
        anchor: "start",
        size: 13.5,
        term: "muted",
      });
      return;
    }
    const [low, high] = data.values;
    const value = table.value[index];
    gauge(pen, row(lines - 1), "value V", (value - low) / (high - low || 1), texts.value[index], {
      term: "value",
      fill: 1,
    });
  });
}
