// Rewards, values, TD errors, advantages and returns in rows, one column a step. Terms travel between them.

import { bare, clamp, mix, textWidth } from "../pen.js";
import { beside, tableOf } from "../tables.js";
import { rows as chartRows, drawPanels } from "./chart.js";

const NARROW = 760;
// Each row's term, its name in the table, and its symbol.
const ROWS = [
  ["reward", "reward", "r"],
  ["value", "value", "V"],
  ["delta", "TD error", "δ"],
  ["advantage", "advantage", "A"],
  ["return", "return", "R"],
];

export const leastHeight = (_, width) => (width < NARROW ? 660 : 230);

function layOut({ data: { table, second: other }, width, height }) {
  const wrong = other?.numbers;
  const narrow = width < NARROW;
  const left = narrow ? 22 : 100;
  const right = narrow ? width - 2 : width - Math.max(255, width * 0.23);
  const head = narrow ? 56 : 42;
  const bottom = narrow ? height - 290 : height;
  const column = (right - left) / table.reward.length;
  const roomy = column >= 58;
  const dense = column < 26;
  const extra = wrong ? 16 : 0;
  const rows = {};
  let top = head;
  for (const [term, name] of ROWS) {
    const second = term === "advantage" ? extra : 0;
    const tall = (bottom - head - extra) / ROWS.length + second;
    const shared = [...table["TD error"], ...table.advantage, ...(wrong ?? [])];
    const all = term === "delta" || term === "advantage" ? shared : table[name];
    const [low, high] = [Math.min(0, ...all), Math.max(0, ...all)];
    const [ceiling, floor] = [top + 5, top + tall - (roomy || dense ? 5 : 17 + second)];
    const middle = top + tall / 2;
    const line = roomy || dense ? middle - second * 0.65 : floor + 8;
    const y = (value) => mix(floor, ceiling, (value - low) / (high - low || 1));
    rows[term] = { name, top, tall, middle, line, y };
    top += tall;
  }
  rows.wrong = {
    ...rows.advantage,
    name: other?.name,
    line: rows.advantage.line + (roomy || dense ? 21 : 17),
  };
  const x = (t) => left + (t + 0.5) * column;
  const side = narrow ? [0, bottom + 8, width, 282] : [right + 16, 0, width - right - 16, height];
  return {
    narrow,
    left,
    right,
    head,
    bottom,
    column,
    roomy,
    dense,
    inset: Math.min(column / 2 - 4, 32),
    rows,
    x,
    side,
  };
}

function bar(pen, at, term, t, value, style) {
  if (value === null) return;
  const { y } = at.rows[term];
  const width = at.roomy ? 15 : clamp(at.column * 0.55, 1, 16);
  const x = at.roomy ? at.x(t) - at.inset : at.x(t) - width / 2;
  pen.rect(x, y(0), width, y(value) - y(0) || -1, { term, round: 2, ...style });
}

// The formula's numbers, by row: this step's, and then the next step's.
function operands({ show, values }, carriedIn) {
  const { r, v, next, delta, a, wrong, ret } = values;
  if (show.phase === "return") return { value: [v], advantage: [a], return: [ret] };
  if (show.phase === "advantage")
    return { delta: [delta], advantage: [a, !carriedIn && next], wrong: [wrong] };
  return { reward: [r], value: [v, show.inNextRow && next], delta: [delta] };
}

// Where a row's operands go. They stay readable however narrow the columns are.
function pins(at, t, given = []) {
  const size = at.roomy ? 14.5 : 12.5;
  const texts = given.filter(Boolean).map(bare);
  const widths = texts.map((text) => textWidth(text, size) + 12);
  const start = (i) => {
    if (at.roomy) return at.x(t + i) - at.inset + 16;
    if (at.dense) return i ? at.x(t + 1) + 3 : at.x(t) - widths[0] - at.column / 2 - 2;
    return at.x(t + i) - widths[i] / 2;
  };
  let edge = at.left - 4;
  const placed = texts.map((text, i) => {
    const from = Math.max(edge, start(i));
    edge = from + widths[i] + 2;
    return { text, size, from, width: widths[i] };
  });
  const excess = Math.max(0, edge - 2 - at.right);
  return placed.map((pin) => ({ ...pin, from: pin.from - excess }));
}

// A row's numbers for the `steps` that are known, with the formula's operands boxed.
// Dense columns have no room for numbers, so a step shows its own while it is `pointed` at.
function numbers(pen, at, data, row, steps, frame, pointed) {
  const { texts, second } = data;
  const { name, line } = at.rows[row];
  const termAt = (t) => (row === "wrong" && !second.differs[t] ? "wrong:muted" : row);
  const now = frame.show.t;
  const peeking = pointed !== null && pointed !== now;
  const peeked = [steps.includes(pointed) && texts[name][pointed]];
  const boxed = peeking ? pins(at, pointed, peeked) : pins(at, now, operands(frame, goesOn(data, now))[row]);
  const fit = at.roomy ? at.column - 22 : at.column - 2;
  const size = at.roomy ? (at.column > 72 ? 16 : 13.5) : 12.5;
  for (const t of at.dense ? [] : steps) {
    const width = Math.min(fit, textWidth(texts[name][t], size));
    const from = at.roomy ? at.x(t) - at.inset + 19 : at.x(t) - width / 2;
    if (boxed.some((pin, i) => t === now + i || (from < pin.from + pin.width && pin.from < from + width)))
      continue;
    pen.text(from + width / 2, line, texts[name][t], { term: termAt(t), size, fit, halo: true });
  }
  for (const { text, size, from, width } of boxed) {
    const term = termAt(peeking ? pointed : now);
    pen.card(from, line - size * 0.68, width, size * 1.36, { term, round: 5, stroke: 1.2 });
    pen.text(from + width / 2, line, text, { term, size, bold: true });
  }
}

const stops = (table, t) => table.terminated[t] || table["time limit"][t] || t === table.reward.length - 1;

const goesOn = ({ table, onward }, t) => onward && t === table.reward.length - 1;

// Above each step whose V′ is not in the next column, a label gives it.
// Where they crowd they are shortened. Then the current step has first claim, and a terminated step's plain 0 has the last.
function nextValues(pen, at, { table, texts, onward }, { show, values }) {
  const current = show.phase === "delta" && !show.inNextRow;
  const endings = [...table.reward.keys()].filter((t) => stops(table, t));
  endings.sort((a, b) => table.terminated[a] - table.terminated[b]);
  const label = (t, short) => {
    const ended = table.terminated[t];
    const last = stops(table, t) ? (onward ? "goes on" : "data ends") : "as given";
    const kind = ended ? "terminated" : table["time limit"][t] ? "time limit" : last;
    const isOperand = current && t === show.t;
    const isCarried = kind === "goes on" && show.phase !== "delta";
    const carried = show.phase === "advantage" && t === show.t ? values.next : texts["carried in"]?.[t];
    const value = isCarried
      ? `${onward} = ${bare(carried ?? "")}`
      : `V′ = ${isOperand ? bare(values.next) : texts["V′"][t]}`;
    const brief = ended && !isOperand ? kind : value;
    const lines = at.narrow ? [kind, value] : [short ? brief : `${kind}: ${value}`];
    const half = Math.max(...lines.map((line) => textWidth(line, 12.5))) / 2 + (at.narrow ? 1 : 5);
    const middle = clamp(at.x(t) + at.column / 2, half + 1, at.right - half + 1);
    return { t, ended, lines, half, middle, term: isOperand ? "value" : isCarried ? "advantage" : "ink" };
  };
  const meet = (a, b) => Math.abs(a.middle - b.middle) < a.half + b.half;
  const steps = [...new Set(current ? [show.t, ...endings] : endings)];
  const full = steps.map((t) => label(t, false));
  const taken = [];
  for (const each of full) {
    const crowded = full.some((other) => other !== each && meet(each, other));
    const placed = crowded ? label(each.t, true) : each;
    if (taken.some((other) => meet(placed, other))) continue;
    taken.push(placed);
    const { ended, lines, half, middle, term } = placed;
    pen.card(middle - half, 1, 2 * half, at.head - 22, {
      term,
      dash: ended ? null : "4 3",
      fill: ended ? 0.12 : 0.02,
    });
    for (const [i, line] of lines.entries())
      pen.text(middle, 11 + 14 * i, line, { term, size: 12.5, bold: true });
  }
}

function backdrop(pen, at, { table, first, second, onward }) {
  const label = { bold: true, size: 15, anchor: "start" };
  ROWS.forEach(([term, name, symbol], i) => {
    const { top, tall, middle, y } = at.rows[term];
    const shared = second && term === "advantage";
    pen.rect(0, top + 1, at.right, tall - 2, { term, fill: 0.06, round: 7 });
    pen.text(at.narrow ? 6 : 10, middle - (shared ? 9 : 0), at.narrow ? symbol : `${name} ${symbol}`, {
      term,
      ...label,
    });
    if (shared) {
      pen.text(at.narrow ? 1 : 10, middle + 10, at.narrow ? second.brief : second.name, {
        ...label,
        term: second.differs.includes(true) ? "wrong" : "wrong:muted",
        size: at.narrow ? 11 : 13,
      });
    }
    pen.segment(at.left, y(0), at.right, y(0), { term, opacity: 0.25 });
    const unknown = at.column < 8 ? { fill: 0.15 } : { stroke: 1, dash: "2 3", opacity: 0.55 };
    table[name].forEach((value, t) => {
      if (shared && second.differs[t]) bar(pen, at, "wrong", t, second.numbers[t], unknown);
      bar(pen, at, term, t, value, i < 2 ? { fill: 0.85 } : unknown);
    });
  });
  const every = Math.ceil(Math.max(28, textWidth(first + table.reward.length, 13) + 12) / at.column);
  table.reward.forEach((_, t) => {
    const name = at.roomy && first < 1000 ? `t = ${t + first}` : t + first;
    if (t % every === 0) pen.text(at.x(t), at.head - 10, name, { term: "muted", size: 13 });
    if (!stops(table, t) || goesOn({ table, onward }, t)) return;
    const [x, ended] = [at.x(t) + at.column / 2, table.terminated[t]];
    pen.segment(x, at.head - (at.dense ? 1 : 21), x, at.bottom, {
      stroke: ended ? 3 : 1.8,
      dash: ended ? null : "5 5",
      cap: "butt",
    });
  });
}

// Each reward and value can be dragged, and the ring after a step sets its ending.
function handles(at, { table }) {
  return table.reward.flatMap((_, step) => {
    const [left, wall] = [at.x(step) - at.column / 2, at.x(step) + at.column / 2];
    const numbers = ["reward", "value"].map((name) => {
      const { top, tall, middle, y } = at.rows[name];
      const box = [left, top + 1, at.column, tall - 2];
      const knob = at.column > 76 ? [at.x(step) - at.inset - 5, middle] : null;
      return { name, step, box, knob, perUnit: y(0) - y(1) };
    });
    const reach = Math.min(at.column / (at.dense ? 2 : 4), 13);
    const box = [wall - reach, at.head - 23, 2 * reach, 27];
    const small = at.column >= 9 ? [wall, at.head, 2.5] : null;
    const knob = at.dense ? small : [Math.min(wall, at.right - (at.narrow ? 4 : 0)), at.head - 10];
    return [...numbers, { name: "ending", step, box, knob }];
  });
}

// A term on its way from one cell to another; it fades as it lands.
function travel(pen, from, to, bend, t, term, label) {
  pen.arrow(from, to, bend, { term, stroke: 2, opacity: 0.8 });
  const opacity = Math.min(1, 4 * (1 - t));
  if (t < 1) pen.chip(mix(from[0], to[0], t), mix(from[1], to[1], t), label, { term, opacity });
}

function motion(pen, at, data, { show, values }, t) {
  const { table } = data;
  const { reward, value, delta, advantage } = at.rows;
  const x = at.x(show.t);
  const wall = x + at.column / 2;
  const reach = delta.tall * 0.27;
  const factor = (y, text) => {
    const half = textWidth(`× ${text}`, 13) / 2;
    const middle = Math.min(x + Math.min(at.column, 42) + 12 + half, at.right + (at.narrow ? 0 : 14) - half);
    pen.text(middle, y, `× ${text}`, { term: "discount", size: 13, bold: true, halo: true });
  };
  if (show.phase === "delta") {
    const edge = Math.min(at.column / 2 - 3, 36);
    const [above, below] = [value.middle + reach, delta.middle - reach];
    travel(pen, [x - edge, reward.middle], [x - edge, below], -16, t, "reward", values.r);
    travel(pen, [x, above], [x, below], 0, t, "value", `− ${values.v}`);
    const from = [show.inNextRow ? at.x(show.t + 1) - at.column / 5 : wall, above];
    travel(pen, from, [x + edge * 0.7, below], 6, t, "value", `${values.gamma} × ${values.next}`);
    factor(delta.top + 8, values.gamma);
  } else if (show.phase === "advantage") {
    const y = advantage.top + delta.tall * 0.2;
    travel(pen, [x, delta.middle + reach], [x, y], 0, t, "delta", values.delta);
    if (!stops(table, show.t) || goesOn(data, show.t)) {
      const to = [x + Math.min(14, at.column / 4), y];
      const from = [Math.min(at.x(show.t + 1), at.right), y];
      travel(pen, from, to, -16, t, "advantage", `${values.carry} × ${values.next}`);
      factor(advantage.top - (at.roomy ? 5 : -7), values.carry);
    } else if (show.t < table.reward.length - 1) {
      if (!at.dense) pen.arrow([at.x(show.t + 1), y], [wall + 10, y], -8, { term: "advantage", dash: "3 3" });
      pen.circle(wall, y - 4, 8, { paper: true, stroke: 1.5 });
      pen.path(`M${wall - 3.5} ${y - 7.5}l7 7m0 -7l-7 7`, { stroke: 2 });
    }
  }
}

// The steps whose number in each row has been worked out by this frame.
function known({ table, second }, { phase, t: now }) {
  const all = [...table.reward.keys()];
  const advantage = all.filter((t) => phase === "return" || (phase === "advantage" && t >= now));
  return {
    reward: all,
    value: all,
    delta: all.filter((t) => phase !== "delta" || t <= now),
    advantage,
    wrong: advantage.filter((t) => second?.printed[t]),
    return: phase === "return" ? all : [],
  };
}

// The side panels, with the numbers of step t in their marks.
function breakdownAt({ breakdown: { chart, steps, byLambda }, table, first }, t) {
  const { name, titles, shares, rest } = steps[t];
  const x = shares.map((_, i) => first + t + i);
  const errors = table["TD error"].slice(t, t + shares.length);
  const own = [
    [{ x, y: errors }, { x, y: shares }, rest.length ? { y: rest } : { x: [], y: [], labelled: false }],
    [{ y: byLambda[t] }, { y: [table.advantage[t]], name }],
  ];
  const panels = titles.map((title, p) => {
    const panel = chart.panels[p];
    const marks = panel.marks.map((mark, m) => ({ ...mark, ...own[p][m] }));
    return { ...panel, title, marks };
  });
  return { ...chart, panels };
}

export function draw(stage) {
  const { pen, data, frame, t, memory, width, height } = stage;
  const { phase, t: now } = frame.show;
  pen.layer("backdrop", [data, width, height], () => {
    memory.at = layOut(stage);
    memory.charts = [];
    memory.handles = handles(memory.at, data);
    backdrop(pen, memory.at, data);
  });
  const { at } = memory;
  const reach = data.breakdown.steps[now].shares.length;
  pen.layer("known", [data, width, height, frame], () => {
    const left = at.x(now) - at.column / 2;
    pen.rect(left, at.head - 20, at.column, at.bottom - at.head + 19, {
      term: "accent",
      fill: 0.09,
      stroke: 1,
      round: 7,
    });
    if (phase !== "delta") {
      const { top, tall } = at.rows.delta;
      pen.rect(left, top + 2, reach * at.column, tall - 4, {
        term: "delta",
        fill: 0.1,
        stroke: 1.5,
        round: 6,
      });
    }
    for (const [term, steps] of Object.entries(known(data, frame.show)).slice(2)) {
      const style =
        term === "wrong"
          ? { stroke: Math.min(1.8, at.column / 7) }
          : { fill: 0.85, stroke: at.dense ? 0 : 1 };
      const drawn = (step) => (term === "wrong" ? data.second.differs[step] : term !== phase || step !== now);
      for (const step of steps.filter(drawn)) {
        bar(pen, at, term, step, data.table[at.rows[term].name][step], style);
      }
    }
  });
  const grown = data.table[at.rows[phase].name][now];
  pen.layer("growing", null, () =>
    bar(pen, at, phase, now, grown && grown * t, { fill: 1, stroke: at.dense ? 0 : 1 }),
  );
  pen.layer("motion", null, () => motion(pen, at, data, frame, t));
  const pointed = at.dense && stage.pointer ? stepAt(at, stage.pointer) : null;
  pen.layer("numbers", [data, width, height, frame, pointed], () => {
    for (const [term, steps] of Object.entries(known(data, frame.show)))
      numbers(pen, at, data, term, steps, frame, pointed);
    nextValues(pen, at, data, frame);
  });
  memory.charts[now] ??= breakdownAt(data, now);
  drawPanels(stage, memory.charts[now], at.side);
}

const stepAt = (at, [x, y]) =>
  x < at.left || x >= at.right || y > at.bottom ? null : Math.floor((x - at.left) / at.column);

// Picking a step goes to the frame that builds its advantage.
export const pick = ({ data, memory: { at } }, point) => data.picks[stepAt(at, point)] ?? null;

export const rows = (data, frame) =>
  beside(tableOf(data.table, data.first), chartRows(breakdownAt(data, frame.show.t), frame));
