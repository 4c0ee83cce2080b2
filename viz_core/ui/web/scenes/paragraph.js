// A few sentences in the picture, broken into lines.

export const LINE = 16;
const SIZE = 13.5;
const ruler = document.createElement("canvas").getContext("2d");
let family;

// Measured, since an offline page has another font, which may be much wider.
export function widthOf(text, size) {
  family ??= getComputedStyle(document.querySelector(".lens")).fontFamily;
  ruler.font = `${SIZE}px ${family}`;
  return (ruler.measureText(text).width * size) / SIZE;
}

export function linesOf(text, width) {
  const lines = [];
  let used = Infinity;
  for (const word of text.split(" ")) {
    const room = widthOf(`${word} `, SIZE);
    if (used + room > width) {
      lines.push([]);
      used = 0;
    }
    lines.at(-1).push(word);
    used += room;
  }
  return lines.map((words) => words.join(" "));
}

export function paragraph(pen, [left, top, width], text, term = "ink") {
  linesOf(text, width).forEach((line, i) => {
    pen.text(left, top + (i + 0.5) * LINE, line, { anchor: "start", size: SIZE, term });
  });
}
