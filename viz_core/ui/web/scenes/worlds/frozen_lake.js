// The lake, with the agent on one of its cells.

import { cells } from "../grid.js";

export function draw(pen, box, [state], map) {
  const looks = {
    S: ["start:value", 0.1, "start"],
    F: ["ice:value", 0.1, ""],
    H: ["ink", 0.22, "hole"],
    G: ["goal:reward", 0.25, "goal"],
  };
  for (const [i, [x, y, cell]] of cells(box, map.length).entries()) {
    const [term, fill, name] = looks[map.join("")[i]];
    pen.rect(x + 2, y + 2, cell - 4, cell - 4, { term, fill, round: name === "hole" ? cell : 6 });
    pen.text(x + cell / 2, y + cell / 2, name, { term, size: 13 });
    pen.circle(x + cell / 2, y + cell / 2, i === state ? cell * 0.28 : 0, { term: "accent", fill: 1 });
  }
}
