// The 3 × 3 board.

import { cells } from "../grid.js";

// The pose is the nine cells, then the cell just played and its reward.
export function draw(pen, box, pose) {
  const [played, reward] = pose.slice(9);
  for (const [i, [x, y, cell]] of cells(box, 3).entries()) {
    const term = i === played ? (reward < 0 ? "taken:wrong" : "reward") : pose[i] ? "accent" : "faint";
    pen.rect(x + 2, y + 2, cell - 4, cell - 4, {
      term,
      fill: pose[i] ? 0.2 : 0,
      stroke: i === played ? 3 : 1,
      round: 6,
    });
    if (pose[i])
      pen.text(x + cell / 2, y + cell / 2, i === played && reward < 0 ? "×" : "●", {
        term,
        size: cell * 0.45,
      });
  }
}
