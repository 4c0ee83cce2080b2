// Prose in a picture, such as a task's rules.

import { textWidth } from "../pen.js";

// Breaks each text into lines that fit the width, and gives the height at which the last one ends.
export function paragraphs(pen, texts, [left, top, width], size, term = "ink") {
  const lines = [];
  for (const text of texts) {
    const [first, ...words] = text.split(" ");
    lines.push(first);
    for (const word of words) {
      const longer = `${lines.at(-1)} ${word}`;
      if (textWidth(longer, size) * 0.88 > width) lines.push(word);
      else lines[lines.length - 1] = longer;
    }
  }
  const pitch = size * 1.3;
  for (const [i, line] of lines.entries())
    pen.text(left, top + (i + 0.5) * pitch, line, { term, size, anchor: "start" });
  return top + lines.length * pitch;
}
