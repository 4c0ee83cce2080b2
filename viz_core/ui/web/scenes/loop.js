// The three pictures of the home page's loop. Each draws its part of a `round`, `t` of the way through.

import { mix } from "../pen.js";
import { Plot } from "../plot.js";
import { caveat, closeUp, LEAN } from "./worlds/cartpole.js";

const TAPE = 96; // the height of the plot of pushes
const SMALL_POLES = 28; // the room that they take, as the ticks of an axis
const GHOSTS = 7;
const leastHeight = () => 235;

// The value at a fractional place in a list.
const between = (values, at) => mix(values[Math.floor(at)], values[Math.ceil(at)], at % 1);

// The panel's axes, which are drawn again only for another round or size.
function plotOf({ pen, memory, width, height }, panel, { top = 0, below = 0 } = {}) {
  pen.layer("axes", [panel, width, height], () => {
    memory.plot = new Plot(panel, 0, top, width, height - top - below);
    memory.plot.axes(pen);
  });
  return memory.plot;
}

function drawCart({ pen, width, height, data, round }, step) {
  const { positions, angles, right } = round.act;
  const ground = height - TAPE + 12;
  const hinge = ground - 25;
  const place = (position) => width / 2 + (position / data.rail) * (width / 2 - 56);
  const pole = (at, style) => {
    const [x, lean, length] = [place(between(positions, at)), LEAN * between(angles, at), hinge - 30];
    pen.segment(x, hinge, x + length * Math.sin(lean), hinge - length * Math.cos(lean), style);
  };
  pen.segment(place(-data.rail), ground, place(data.rail), ground, { term: "faint", stroke: 2 });
  for (const end of [-data.rail, data.rail])
    pen.segment(place(end), ground - 5, place(end), ground + 5, { term: "faint", stroke: 2 });
  // The pole leaves a trail, so that a still shows how it moved.
  for (let back = GHOSTS; back > 0; back--) {
    const opacity = (0.22 * (GHOSTS + 1 - back)) / GHOSTS;
    if (step >= 1.5 * back) pole(step - 1.5 * back, { term: "accent", stroke: 7, opacity });
  }
  const x = place(between(positions, step));
  pen.rect(x - 25, hinge, 50, 18, { fill: 1, round: 5 });
  for (const side of [-14, 14]) pen.circle(x + side, ground - 6, 5, { paper: true, stroke: 2 });
  pole(step, { term: "accent", stroke: 7 });
  pen.circle(x, hinge, 3.5, { paper: true, stroke: 1.5 });
  if (!right.length) return;
  const way = right[Math.min(Math.floor(step), right.length - 1)] ? 1 : -1;
  pen.arrow([x + way * 30, hinge + 9], [x + way * 50, hinge + 9], 0, { term: "policy", stroke: 2.5 });
}

export const act = {
  leastHeight,
  draw(stage) {
    const { pen, width, height, round, t } = stage;
    const { panel, right, ending } = round.act;
    const plot = plotOf(stage, panel, { top: height - TAPE });
    const step = t * right.length;
    pen.layer("episode", [round, t, plot], () => {
      drawCart(stage, step);
      const mark = (y, x) => `M${plot.x(x).toFixed(1)} ${plot.y(y) - 4}v8`;
      const stroke = Math.max(0.7, 0.75 * (plot.x(1) - plot.x(0)));
      pen.path(right.slice(0, Math.ceil(step)).map(mark).join(""), { term: "policy", stroke, cap: "butt" });
      pen.text(0, 10, t === 1 ? ending : round.name, { anchor: "start", bold: true, size: 14.5, fit: width });
      pen.text(0, height - 9, caveat, { anchor: "start", term: "muted", size: 11.5 });
    });
  },
};

export const estimate = {
  leastHeight,
  draw(stage) {
    const { pen, round, t } = stage;
    const { panel } = round.estimate;
    const plot = plotOf(stage, panel);
    const steps = panel.marks[0].x.length;
    const reached = (1 - t) * steps;
    pen.layer("bars", [round, t, plot], () => {
      const grown = (y, i) => (y === null || i + 1 <= reached ? null : y * Math.min(i + 1 - reached, 1));
      for (const mark of panel.marks) plot.mark(pen, { ...mark, y: mark.y.map(grown) });
      if (t === 0 || t === 1) return;
      const x = plot.x(reached - 0.5);
      const style = { term: "advantage", stroke: 2 };
      pen.segment(x, plot.top, x, plot.bottom, style);
      pen.arrow([x, plot.top + 8], [x - 14, plot.top + 8], 0, { ...style, head: 6 });
    });
  },
};

export const improve = {
  leastHeight,
  draw(stage) {
    const { pen, height, data, round, t } = stage;
    const { panel, epochs, across } = round.improve;
    const plot = plotOf(stage, panel, { below: SMALL_POLES });
    const [old, updated, band] = panel.marks;
    pen.layer("states", [plot], () => {
      data.tipping.forEach((state, i) => {
        const [x, low, high] = [plot.x(i), plot.y(band.y[i]), plot.y(band.top[i])];
        pen.rect(x - 13, high, 26, low - high, { term: band.term, fill: 0.2, round: 5 });
        closeUp(pen, [x - 12, plot.bottom + 4, 24, SMALL_POLES], state);
      });
      pen.text((plot.left + plot.right) / 2, height - 9, across, { term: "muted", size: plot.size });
    });
    pen.layer("policy", [t, plot], () => {
      const history = (i) => epochs.map((probabilities) => probabilities[i]);
      const y = old.x.map((i) => between(history(i), t * (epochs.length - 1)));
      const spots = y.map((probability, i) => [plot.x(i), plot.y(probability)]);
      pen.line(spots, { term: "policy", stroke: 2, opacity: 0.45 });
      plot.mark(pen, old);
      if (t === 0 || epochs.length === 1) return;
      plot.mark(pen, { ...updated, y });
      spots.forEach(([x, at], i) => {
        const from = plot.y(old.y[i]);
        const tip = at + 14 * Math.sign(at - from);
        if (Math.abs(at - from) < 2 || tip < plot.top || tip > plot.bottom) return;
        pen.arrow([x, at], [x, tip], 0, { term: "policy", stroke: 2, head: 5.5 });
      });
    });
  },
};
