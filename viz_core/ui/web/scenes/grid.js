// The corner and size of each cell of a square grid, row by row.
export function cells([left, top, width, height], side) {
  const cell = Math.min(width, height) / side;
  const start = (middle, i) => middle + (i - side / 2) * cell;
  return Array.from({ length: side * side }, (_, i) => [
    start(left + width / 2, i % side),
    start(top + height / 2, Math.floor(i / side)),
    cell,
  ]);
}
