// A pole on a cart, between the ends of its rail.

import { clamp } from "../../pen.js";

export function draw(pen, [left, top, width, height], [position, , angle]) {
  const unit = Math.min(width / 5.4, height / 1.5);
  const ground = top + height * 0.5 + unit * 0.9;
  const middle = left + width / 2;
  const [x, pole] = [middle + position * unit, Math.min(height * 0.62, unit * 1.9)];
  const rail = Math.min(ground, top + height - 8);
  pen.segment(middle - 2.6 * unit, rail, middle + 2.6 * unit, rail, { term: "faint", stroke: 2 });
  for (const side of [-2.4, 2.4]) {
    pen.segment(middle + side * unit, rail - 8, middle + side * unit, rail + 6, { term: "muted", stroke: 2 });
  }
  const hinge = rail - unit * 0.42;
  pen.rect(x - unit * 0.4, hinge, unit * 0.8, unit * 0.3, { fill: 1, round: 4 });
  for (const side of [-0.22, 0.22])
    pen.circle(x + side * unit, rail - unit * 0.09, unit * 0.09, { paper: true, stroke: 2 });
  const tip = [x + pole * Math.sin(angle), hinge - pole * Math.cos(angle)];
  pen.segment(x, hinge, ...tip, { term: "accent", stroke: clamp(unit * 0.11, 3, 9) });
  pen.circle(x, hinge, 3.5, { paper: true, stroke: 1.5 });
}

// An episode ends at a lean of only 12°, which a small picture would hardly show.
export const LEAN = 3;
export const caveat = `lean drawn × ${LEAN}`;
export const narrowest = 0.34;

export function closeUp(pen, [left, top, width, height], [position, , angle]) {
  const cart = Math.min(width * 0.6, height * 0.5);
  const rail = Math.min(width - 3, height * 1.3);
  const [middle, ground] = [left + width / 2, top + height - 1];
  const x = middle + ((position / 2.4) * (rail - cart)) / 2;
  const hinge = ground - cart * 0.36;
  const pole = hinge - top - 2;
  const tip = [x + pole * Math.sin(LEAN * angle), hinge - pole * Math.cos(LEAN * angle)];
  const upright = [x, hinge - pole];
  pen.segment(middle - rail / 2, ground, middle + rail / 2, ground, { term: "faint" });
  pen.line([[x, hinge], upright, tip], { term: "accent", fill: 0.16, stroke: 0, closed: true });
  pen.segment(x, hinge, ...upright, { term: "faint", dash: "2 3" });
  pen.rect(x - cart / 2, hinge, cart, cart * 0.32, { fill: 1, round: 2 });
  pen.segment(x, hinge, ...tip, { term: "accent", stroke: clamp(cart * 0.15, 2.2, 5) });
}
