// A few sentences in the picture, broken into lines.

import { textWidth } from "../pen.js";

export const LINE = 16;
const SIZE = 13.5;

export function linesOf(text, width) {
  const lines = [];
  for (const word of text.split(" ")) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length && textWidth(longer, SIZE) * 0.84 <= width) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines;
}

export function paragraph(pen, [left, top, width], text, term = "ink") {
  linesOf(text, width).forEach((line, i) => {
    pen.text(left, top + (i + 0.5) * LINE, line, { anchor: "start", size: SIZE, term });
  });
}
