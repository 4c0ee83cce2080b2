// A task drawn small at each step, over the action that was taken there. lessons/film.py makes the film.
// A world draws such a picture with `closeUp`, and its `caveat` names anything that is not to scale.
// `narrowest` is the width that the picture needs, as a share of its height.

import { textWidth } from "../pen.js";

const ARROWS = { left: [-1, 0], right: [1, 0], up: [0, -1], down: [0, 1] };
const ACTION_HEIGHT = 13;
const ACTION_SIZE = 11.5;

function action(pen, name, x, y, width, scale) {
  const term = "action:policy";
  const size = ACTION_SIZE * scale;
  if (!(name in ARROWS)) return pen.text(x, y, name, { term, size, bold: true, fit: width });
  const [across, down] = [ARROWS[name][0] * Math.min(10 * scale, width * 0.3), ARROWS[name][1] * 5 * scale];
  const bulk = Math.min(scale, width / 16);
  pen.arrow([x - across, y - down], [x + across, y + down], 0, { term, stroke: 2 * bulk, head: 5 * bulk });
}

// Step t: the state that the agent saw, and what it did.
export function still(pen, world, film, t, [left, top, width, height]) {
  const scale = Math.max(1, height / 80);
  const foot = ACTION_HEIGHT * scale;
  (world.closeUp ?? world.draw)(pen, [left, top, width, height - foot], film.poses[t], film.scenery);
  action(pen, film.actions[t], left + width / 2, top + height - foot / 2, width - 2, scale);
}

// A still over each of `steps`, whose middle is at x(t). Narrow columns get one every few steps.
export function filmstrip(pen, world, film, steps, { x, column, top, height }) {
  const words = film.actions.filter((name) => !(name in ARROWS));
  const widths = words.map((word) => textWidth(word, ACTION_SIZE) + 4);
  const every = Math.ceil(Math.max(height * (world.narrowest ?? 0.8), ...widths) / column);
  const width = every * column;
  const edge = Math.floor(every / 2); // so that no still sticks out at either end
  for (const t of steps.slice(edge, steps.length - edge).filter((_, i) => i % every === 0)) {
    still(pen, world, film, t, [x(t) - width / 2, top, width, height]);
  }
}
