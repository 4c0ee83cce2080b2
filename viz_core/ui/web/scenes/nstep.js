// Steps leave the environment, queue in the deque, fuse into one tuple and drop into the buffer.

import { bare, clamp, mix } from "../pen.js";
import { beside, tableOf } from "../tables.js";
import { still } from "./filmstrip.js";
import { coin, shares, signpost, walker } from "./walker.js";

const NARROW = 760;
const STILL = 40; // the width of the picture on a step's card

// The deque's slots in sight, and how many are in a row. Cards with pictures are wider.
function slotsOf({ n, film }, width) {
  const across = width < NARROW ? (film ? 3 : 5) : film ? Math.min(10, Math.floor((width - 378) / 116)) : 10;
  return { slots: Math.min(n, width < NARROW ? 2 * across : across), across: Math.min(n, across) };
}

export function leastHeight(data, width) {
  const { slots, across } = slotsOf(data, width);
  return width < NARROW ? 310 + 90 * Math.ceil(slots / across) : 250;
}

function layOut({ data, world, width, height }) {
  const narrow = width < NARROW;
  const left = narrow ? 2 : 112;
  const { slots, across } = slotsOf(data, width);
  const tuple = { width: narrow ? 172 : 196, height: 58 };
  const room = narrow ? width - 16 : width - left - tuple.width - 70;
  const card = { width: Math.min(data.film ? 132 : 104, room / across - 8), height: 52 };
  const pitch = card.width + 8;
  const dequeTop = narrow ? 112 : height / 2 - 52;
  const slot = (i) => [left + 8 + (i % across) * pitch, dequeTop + 8 + Math.floor(i / across) * 90];
  const dequeHeight = Math.ceil(slots / across) * 90 + 4;
  const forge = narrow
    ? [width / 2 - tuple.width / 2, dequeTop + dequeHeight + 24]
    : [left + across * pitch + 62, dequeTop + 14];
  const tape = narrow ? 24 : Math.max(4, dequeTop / 2 - 32);
  const shelf = narrow ? height - 62 : Math.min(height - 62, (dequeTop + dequeHeight + height) / 2 - 26);
  const places = { slot, slots, dequeTop, dequeHeight, forge, tape, shelf };
  const scene = narrow ? [left, tape - 2, 66, 62] : [left, 2, 110, dequeTop - 10];
  return { narrow, world, scene, left, across, card, pitch, tuple, ...places, handles: [] };
}

// After an ending, the state reached is not the one that the next step starts from.
const reached = (table, t, first) => (table.done[t] ? "s_{end}" : `s_{${t + first + 1}}`);

function stepCard(pen, at, { table, texts, first, film }, t, [x, y], style = {}, reward = texts.rewards[t]) {
  const { width, height } = at.card;
  const ending = texts.endings[t];
  const { opacity } = style;
  pen.card(x, y, width, height, { term: "reward", stroke: 1.2, ...style });
  if (opacity ?? 1) {
    const knob = width > 80 && !film ? [x + 9, y + height / 2] : null;
    at.handles.push({ name: "reward", step: t, box: [x, y, width, height], knob });
    at.handles.push({ name: "ending", step: t, box: [x + width - 11, y - 11, 22, 22], knob: [x + width, y] });
  }
  if (film && (opacity ?? 1) > 0.5) still(pen, at.world, film, t, [x + 3, y + 3, STILL, height - 5]);
  const room = width - (film ? STILL + 2 : 0);
  const write = (down, text, more) =>
    pen.text(x + width - room / 2, y + down, text, { fit: room - 6, opacity, ...more });
  const line = ending ? [10, 27, 43] : [16, 36];
  write(line[0], `s_{${t + first}} → ${reached(table, t, first)}`, { term: "muted", size: 12.5 });
  write(line[1], `r = ${reward}`, { term: "reward", bold: true, size: room > 80 ? 16 : 13 });
  if (!ending) return;
  write(line[2], ending, { size: 12, bold: true });
  pen.segment(x + width, y - 2, x + width, y + height + 2, {
    stroke: 3.5,
    dash: table.terminal[t] ? null : "4 4",
    cap: "butt",
    opacity,
  });
}

// An `open` tuple is still being summed, and shows the formula's values.
function tupleCard(pen, at, { table, cards, texts, first, film }, t, [x, y], { open } = {}) {
  const { width, height } = at.tuple;
  const { total, discount, wrong, agreeing } = open || cards[t];
  const line = (down, text, style) =>
    pen.text(x + width / 2, y + down, text, { size: 12.5, fit: width - 8, ...style });
  pen.card(x, y, width, height, { term: wrong ? "wrong" : "return", dash: open ? "5 4" : null });
  const last = t + table.k[t] - 1;
  const end = `${reached(table, last, first)}${table.terminal[last] ? ", terminated" : ""}`;
  const action = film ? film.actions[t] : `a_{${t + first}}`;
  line(11, `(s_{${t + first}}, ${action}, R, ${open ? "…" : end})`, { term: "muted" });
  line(30, wrong || agreeing ? `R = ${total}, × ${discount}` : `R = ${total}`, {
    term: "return",
    bold: true,
    size: 16,
  });
  if (open) line(47, `${open.before} + ${open.weight} × ${open.r}`, { term: "muted" });
  else if (wrong) line(47, `${texts.whose}: ${wrong}`, { term: "wrong", bold: true });
  else if (agreeing) line(47, `${texts.whose}: ${agreeing}`, { term: "muted" });
  else line(47, `k = ${table.k[t]} · bootstrap × ${discount}`, { term: "discount" });
}

function outOfSight(pen, at, earlier, later) {
  const y = at.dequeTop + at.dequeHeight + 9;
  const style = { term: "accent", size: 12, bold: true };
  if (earlier) pen.text(at.left + 8, y, `← ${earlier} more`, { ...style, anchor: "start" });
  if (later) pen.text(at.left + at.across * at.pitch, y, `${later} more →`, { ...style, anchor: "end" });
}

// The agent at step t: at its real task, or else walking up to the step's reward and its ending.
function agent(pen, at, { table, texts, film }, t, arrival) {
  if (film) return still(pen, at.world, film, t, at.scene);
  const [left, top, width, height] = at.scene;
  const ground = Math.min(top + height, at.tape + 56);
  const x = left + width * 0.4;
  pen.segment(left, ground, left + width - 6, ground, { term: "faint", stroke: 2 });
  walker(pen, mix(left + 10, x, arrival), ground, 34, { stride: arrival });
  coin(pen, x, mix(ground - 12, ground - 45, arrival ** 2), shares(table.r)[t]);
  if (table.terminal[t] || texts.endings[t] === "time limit")
    signpost(pen, left + width - 9, ground, 46, table.terminal[t]);
}

const between = (from, to, t) => [mix(from[0], to[0], t), mix(from[1], to[1], t)];

export function draw(stage) {
  const { pen, data, frame, t, width, height } = stage;
  const at = layOut(stage);
  stage.memory.handles = at.handles;
  const { phase, newest, oldest, term } = frame.show;
  const { values } = frame;
  pen.layer("backdrop", [data, width, height], () => {
    const title = (y, name, note) => {
      pen.text(2, at.narrow ? y - 13 : y + 18, name, { anchor: "start", bold: true, size: 15 });
      const [x, below, anchor] = at.narrow ? [width - 2, -13, "end"] : [2, 37, "start"];
      pen.text(x, y + below, note, {
        anchor,
        term: "muted",
        size: 13,
        fit: at.narrow ? width / 2 : at.left - 6,
      });
    };
    title(at.tape, "agent", stage.world?.caveat ?? "steps to come");
    title(at.dequeTop, "deque", `n = ${data.n}, γ = ${data.texts.gamma}`);
    title(at.shelf, "replay buffer", "newest first");
    pen.rect(at.left, at.dequeTop, at.across * at.pitch + 8, at.dequeHeight, {
      term: "accent",
      fill: 0.06,
      stroke: 1.5,
      round: 10,
    });
    for (let i = 0; i < at.slots; i++) {
      pen.rect(...at.slot(i), at.card.width, at.card.height, {
        term: "faint",
        stroke: 1,
        dash: "3 4",
        round: 7,
      });
    }
  });
  pen.layer("cards", null, () => {
    const entering = phase === "enter" ? 1 - t : 0;
    const dropping = phase === "drop" ? t : 0;
    const tapeAt = (i) => [at.left + 8 + at.scene[2] + i * at.pitch, at.tape];
    agent(pen, at, data, newest, 1 - entering);
    for (let step = newest + 1; step < data.table.r.length; step++) {
      const spot = tapeAt(step - newest - 1 + entering);
      if (spot[0] + at.card.width > width - 2) break;
      stepCard(pen, at, data, step, spot, { fill: 0.03, stroke: 0.7 });
    }
    for (let done = oldest - 1; done >= 0; done--) {
      const x = at.left + (oldest - 1 - done + dropping) * (at.tuple.width + 8);
      if (x + at.tuple.width > width) break;
      tupleCard(pen, at, data, done, [x, at.shelf]);
    }
    // A long deque shows only the stretch in which something happens.
    const busy = { add: term, drop: 0 }[phase] ?? newest - oldest;
    const skipped = Math.max(0, busy + 1 - at.slots);
    const slot = (i) => at.slot(Math.max(i - skipped, 0));
    const last = Math.min(newest, oldest + skipped + at.slots - 1);
    outOfSight(pen, at, skipped, newest - last);
    for (let step = oldest + skipped; step <= last; step++) {
      const i = step - oldest;
      let spot = between(slot(i), slot(i - 1), dropping);
      if (step === newest) spot = between(spot, tapeAt(0), entering);
      const counted = phase === "seal" || (phase === "add" && i <= term);
      if (i === 0 && dropping === 1) continue;
      const style = { stroke: counted ? 2.4 : 1.2, opacity: i === 0 ? 1 - dropping : 1 };
      stepCard(pen, at, data, step, spot, style, i === term ? bare(values.r) : undefined);
      if (!counted) continue;
      const weight = i === term ? values.weight : data.texts.weights[i];
      const label = at.card.width > 84 ? `× γ^{${i}} = ${weight}` : `× ${weight}`;
      const fit = at.pitch - 4;
      pen.text(spot[0] + at.card.width / 2, spot[1] + 68, label, { term: "discount", bold: i === term, fit });
    }
    if (phase === "enter") return;
    if (!at.narrow && phase !== "drop") {
      pen.arrow([at.forge[0] - 46, at.forge[1] + 28], [at.forge[0] - 8, at.forge[1] + 28], 0, {
        term: "return",
        stroke: 2.5,
      });
    }
    tupleCard(pen, at, data, oldest, between(at.forge, [at.left, at.shelf], dropping), {
      open: phase === "add" && values,
    });
    if (phase === "add" && t < 1) {
      const [x, y] = between(slot(term), at.forge, t);
      const label = `${values.weight} × ${values.r}`;
      pen.chip(x + mix(at.card.width, at.tuple.width, t) / 2, y + 30, label, {
        term: "reward",
        opacity: clamp(4 * (1 - t), 0, 1),
      });
    }
  });
}

export const rows = ({ table, first, weights }) =>
  beside(tableOf(table, first), tableOf({ i: [...weights.keys()], "γ^i": weights }));
