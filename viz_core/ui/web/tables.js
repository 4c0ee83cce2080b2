// Tables for the CSV: each is a header and rows.

// Named columns as a table. With `first`, a column of step numbers leads.
export function tableOf(columns, first) {
  const lists = Object.values(columns);
  const rows = [Object.keys(columns), ...lists[0].map((_, i) => lists.map((list) => list[i]))];
  return first === undefined ? rows : rows.map((row, i) => [i ? first + i - 1 : "t", ...row]);
}

// Several tables side by side, so that one file is still one rectangle.
export function beside(...tables) {
  const length = Math.max(...tables.map((table) => table.length));
  return Array.from({ length }, (_, i) => tables.flatMap((table) => table[i] ?? table[0].map(() => null)));
}
