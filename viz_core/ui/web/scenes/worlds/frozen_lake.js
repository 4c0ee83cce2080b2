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
    const small = cell < 26;
    const gap = small ? 0.5 : 2;
    const style = { term, fill: small ? 2 * fill : fill, round: name === "hole" ? cell : 3 * gap };
    pen.rect(x + gap, y + gap, cell - 2 * gap, cell - 2 * gap, style);
    if (!small) pen.text(x + cell / 2, y + cell / 2, i === state ? "" : name, { term, size: 13 });
    if (i === state)
      pen.circle(x + cell / 2, y + cell / 2, cell * (small ? 0.42 : 0.28), { term: "accent", fill: 1 });
  }
}
