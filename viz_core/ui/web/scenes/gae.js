// The agent, and its rewards, values, TD errors, advantages and targets in rows, one column a step.
// Terms travel between them. Where the columns are narrow, a loupe shows the current step and the next.

import { bare, clamp, mix, textWidth } from "../pen.js";
import { beside, tableOf } from "../tables.js";
import { rows as chartRows, drawPanels } from "./chart.js";
import { filmstrip, still } from "./filmstrip.js";
import { handles, layOut, loupeOn, ROWS, stepAt } from "./gae_layout.js";
import { paragraphs } from "./paragraphs.js";
import { coin, shares, signpost, walker } from "./walker.js";

export { leastHeight } from "./gae_layout.js";

const NO_PANELS = { panels: [] };
const SMALLEST_STILL = 28;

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
  const size = at.column > 72 ? 14.5 : 12.5;
  const texts = given.filter(Boolean).map(bare);
  const widths = texts.map((text) => textWidth(text, size) + 9);
  const start = (i) => (at.roomy ? at.x(t + i) - at.inset + 16 : at.x(t + i) - widths[i] / 2);
  let edge = at.left - 4;
  const placed = texts.map((text, i) => {
    const from = Math.max(edge, start(i));
    edge = from + widths[i] + 2;
    return { text, size, from, width: widths[i] };
  });
  const excess = Math.max(0, edge - 2 - at.right);
  return placed.map((pin) => ({ ...pin, from: pin.from - excess }));
}

// A row's numbers for the `steps` that are known. Those `given` to the formula at step `now` are boxed.
function numbers(pen, at, { texts, second }, row, steps, now, given) {
  const { name, line } = at.rows[row];
  const termAt = (t) => (row === "wrong" && !second.differs[t] ? "wrong:muted" : row);
  const boxed = pins(at, now, given);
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
    const term = termAt(now);
    pen.card(from, line - size * 0.68, width, size * 1.36, { term, round: 5, stroke: 1.2 });
    pen.text(from + width / 2, line, text, { term, size, bold: true });
  }
}

const stops = (table, t) => table.terminated[t] || table["time limit"][t] || t === table.reward.length - 1;

const isSumming = ({ phase }) => phase === "advantage" || phase === "return";

const goesOn = ({ table, onward }, t) => onward && t === table.reward.length - 1;

// Above each step whose V′ is not in the next column, a label gives it.
// Where they crowd they are shortened. Then the current step has first claim, and a terminated step's plain 0 has the last.
function nextValues(pen, at, { table, texts, onward }, { show, values }, working) {
  const current = working && show.phase === "delta" && !show.inNextRow;
  const endings = at.steps.filter((t) => stops(table, t));
  endings.sort((a, b) => table.terminated[a] - table.terminated[b]);
  const label = (t, short) => {
    const ended = table.terminated[t];
    const last = stops(table, t) ? (onward ? "goes on" : "data ends") : "as given";
    const kind = ended ? "terminated" : table["time limit"][t] ? "time limit" : last;
    const isOperand = current && t === show.t;
    const isCarried = kind === "goes on" && isSumming(show);
    const carried =
      working && show.phase === "advantage" && t === show.t ? values.next : texts["carried in"]?.[t];
    const value = isCarried
      ? `${onward} = ${bare(carried ?? "")}`
      : `V′ = ${isOperand ? bare(values.next) : texts["V′"][t]}`;
    const brief = ended && !isOperand ? kind : value;
    const lines = at.narrow ? [kind, value] : [short ? brief : `${kind}: ${value}`];
    const half = Math.max(...lines.map((line) => textWidth(line, 12.5))) / 2 + (at.narrow ? 1 : 5);
    const middle = clamp(at.x(t) + at.column / 2, (at.loupe ? at.left : 1) + half, at.right - half + 1);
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

function rowNames(pen, at, { second, film }, world) {
  const label = { bold: true, size: 15, anchor: "start" };
  if (!at.narrow) {
    const middle = (at.head + at.ground) / 2;
    pen.text(10, film ? middle - 10 : middle, film ? "state s" : "agent", { ...label, term: "accent" });
    if (film) pen.text(10, at.ground - 8, "action a", { ...label, term: "action:policy" });
  } else if (film) {
    pen.text(6, at.head + 20, "s", { ...label, term: "accent" });
    pen.text(6, at.ground - 7, "a", { ...label, term: "action:policy" });
  }
  const caveat = film && world.caveat;
  if (at.narrow) {
    const key = ROWS.map(([, name, symbol, shown = name]) => `${symbol}: ${shown}`).join(", ");
    const texts = film ? [key, ["s: state, a: action", caveat].filter(Boolean).join(", ")] : [key];
    paragraphs(pen, texts, [2, at.bottom + 3, at.right], 12, "muted");
  } else if (caveat)
    pen.text(10, at.head - 10, caveat, { term: "muted", size: 12, anchor: "start", fit: 86 });
  for (const [term, name, symbol, shown = name] of ROWS) {
    const { top, tall, middle } = at.rows[term];
    const shared = second && term === "advantage";
    pen.rect(0, top + 1, at.right, tall - 2, { term, fill: 0.06, round: 7 });
    pen.text(at.narrow ? 6 : 10, middle - (shared ? 9 : 0), at.narrow ? symbol : `${shown} ${symbol}`, {
      term,
      ...label,
    });
    if (!shared) continue;
    pen.text(at.narrow ? 1 : 10, middle + 10, at.narrow ? second.brief : second.name, {
      ...label,
      term: second.differs.includes(true) ? "wrong" : "wrong:muted",
      size: at.narrow ? 11 : 13,
    });
  }
}

// What is there from the start: the steps, their endings, and the outline of each number to come.
function columns(pen, at, { table, first, second, onward, film }, world) {
  ROWS.forEach(([term, name], i) => {
    const { y } = at.rows[term];
    const unknown = at.column < 8 ? { fill: 0.15 } : { stroke: 1, dash: "2 3", opacity: 0.55 };
    if (!at.roomy) pen.segment(at.left, y(0), at.right, y(0), { term, opacity: 0.25 });
    for (const t of at.steps) {
      const from = at.x(t) - at.inset;
      if (at.roomy) pen.segment(from - 2, y(0), from + 17, y(0), { term, opacity: 0.4 });
      if (term === "advantage" && second?.differs[t]) bar(pen, at, "wrong", t, second.numbers[t], unknown);
      bar(pen, at, term, t, table[name][t], i < 2 ? { fill: 0.85 } : unknown);
    }
  });
  const top = at.head + 4;
  // A small picture for every step is better than a large one for every other step.
  const small = Math.floor(at.column / (world?.narrowest ?? 1));
  const height = Math.min(at.ground - top, small < SMALLEST_STILL ? Infinity : small);
  if (film) filmstrip(pen, world, film, at.steps, { ...at, top: at.ground - height, height });
  else pen.segment(at.left, at.ground, at.right, at.ground, { term: "faint", stroke: 2 });
  const every = Math.ceil(Math.max(26, textWidth(first + table.reward.length, 13) + 12) / at.column);
  for (const t of at.steps) {
    const name = at.roomy && first < 1000 ? `t = ${t + first}` : t + first;
    if (t % every === 0) pen.text(at.x(t), at.head - 10, name, { term: "muted", size: 13 });
    if (!stops(table, t) || goesOn({ table, onward }, t)) continue;
    const [x, ended] = [at.x(t) + at.column / 2, table.terminated[t]];
    const signed = !film && !at.dense && (ended || table["time limit"][t]);
    if (signed) signpost(pen, x, at.ground, at.ground - top - 3, ended);
    pen.segment(x, signed ? at.ground : at.head - (at.dense ? 1 : 21), x, at.bottom, {
      stroke: ended ? 3 : 1.8,
      dash: ended ? null : "5 5",
      cap: "butt",
    });
  }
}

// The rewards that the agent has passed are faded.
function coins(pen, at, { table }, show) {
  const sizes = shares(table.reward);
  for (const t of at.steps.filter((step) => step !== show.t)) {
    const opacity = t < show.t || isSumming(show) ? 0.3 : 1;
    coin(pen, at.x(t), at.ground - 13, sizes[t], { room: at.column * 0.4, opacity });
  }
}

// It walks up to each reward and lifts it, and then walks back to judge its steps.
function walking(pen, at, { table }, show, t) {
  const facing = show.phase === "advantage" ? -1 : 1;
  const from = show.t - facing;
  const walks = show.phase !== "return" && at.steps.includes(from) && !stops(table, Math.min(from, show.t));
  const x = at.x(show.t);
  const size = Math.min(30, at.ground - at.head - 21);
  const lifted = mix(at.ground - 13, at.ground - size - 9, t * t);
  walker(pen, walks ? mix(at.x(from), x, t) : x, at.ground, size, { facing, stride: t });
  if (!isSumming(show)) coin(pen, x, lifted, shares(table.reward)[show.t]);
}

function motion(pen, at, data, { show, values }, t) {
  const { table } = data;
  const { reward, value, delta, advantage } = at.rows;
  const x = at.x(show.t);
  const wall = x + at.column / 2;
  const edge = Math.min(at.column / 2, 44);
  const reach = delta.tall * 0.3;
  // A term on its way from one cell to another; it fades as it lands. Arrows need room between numbers.
  const travel = (from, to, bend, term, label) => {
    if (at.roomy) pen.arrow(from, to, bend, { term, stroke: 2, opacity: 0.8, head: 6 });
    const opacity = Math.min(1, 4 * (1 - t));
    if (t < 1) pen.chip(mix(from[0], to[0], t), mix(from[1], to[1], t), label, { term, opacity });
  };
  const factor = (row, text) => {
    const y = row.top + (at.roomy ? 0 : 9);
    const width = textWidth(`× ${text}`, 12.5) + 8;
    const after = wall + (at.roomy ? at.column / 2 - at.inset + 18 : 3);
    const before = x - edge - width - 12;
    // Beside a large picture of the step, there is room past the last column.
    const last = data.film && at.roomy && !at.narrow && !isSumming(show) ? wall + 5 : before;
    const from = wall + width < at.right ? Math.min(after, at.right - width) : last;
    pen.card(from, y - 8, width, 16, { term: "discount", stroke: 0, round: 5 });
    pen.text(from + width / 2, y, `× ${text}`, { term: "discount", size: 12.5, bold: true });
  };
  if (show.phase === "delta") {
    const [above, below] = [value.middle + reach, delta.middle - reach];
    travel([x - edge, reward.middle], [x - edge, below], -14, "reward", values.r);
    travel([x + 4, above], [x + 4, below], 0, "value", `− ${values.v}`);
    const from = [show.inNextRow ? at.x(show.t + 1) - at.inset + 16 : wall, above + 2];
    travel(from, [x + Math.min(edge, 36) * 0.7, below], -4, "value", `${values.gamma} × ${values.next}`);
    factor(delta, values.gamma);
  } else if (show.phase === "advantage") {
    // In a low row, a bug's numbers push the right ones up against its edge.
    const crowded = data.second && at.roomy && delta.tall < 32;
    const y = advantage.top + delta.tall * (at.roomy ? 0.1 : 0.3);
    travel([x + 4, delta.middle + reach], [x + 4, y], 0, "delta", values.delta);
    if (values.carry) {
      const from = [Math.min(at.x(show.t + 1) - at.inset + 15, at.right), y];
      travel(from, [x + 15, y], 7, "advantage", `${values.carry} × ${values.next}`);
      if (!crowded) factor(advantage, values.carry);
    } else if (stops(table, show.t) && show.t < table.reward.length - 1) {
      if (at.roomy && !crowded)
        pen.arrow([at.x(show.t + 1), y], [wall + 10, y], 8, { term: "advantage", dash: "3 3" });
      pen.circle(wall, y - 4, 8, { paper: true, stroke: 1.5 });
      pen.path(`M${wall - 3.5} ${y - 7.5}l7 7m0 -7l-7 7`, { stroke: 2 });
    }
  }
}

// The steps whose number in each row has been worked out by this frame.
function known({ steps: all }, { second }, { phase, t: now }) {
  const advantage = all.filter((t) => phase === "return" || (phase === "advantage" && t >= now));
  return {
    reward: all,
    value: all,
    delta: all.filter((t) => isSumming({ phase }) || (phase === "delta" && t <= now)),
    advantage,
    wrong: advantage.filter((t) => second?.printed[t]),
    return: phase === "return" ? all : [],
  };
}

// The bars that are known by this frame, but for the one that is `growing`.
function progress(pen, at, data, show, growing) {
  const { phase, t: now } = show;
  for (const [term, steps] of Object.entries(known(at, data, show)).slice(2)) {
    const style =
      term === "wrong"
        ? { stroke: Math.min(1.8, at.column / 7) }
        : { fill: 0.85, stroke: at.column < 8 ? 0 : 1 };
    const grows = (step) => growing && term === phase && step === now;
    for (const step of steps.filter((each) =>
      term === "wrong" ? data.second.differs[each] : !grows(each),
    )) {
      bar(pen, at, term, step, data.table[at.rows[term].name][step], style);
    }
  }
  if (!data.film) coins(pen, at, data, show);
}

// Frames the current step, or the whole row that an opening frame is about.
function spotlight(pen, at, data, show) {
  const style = { term: "accent", fill: 0.09, stroke: 1, round: 7 };
  const { reward, value } = at.rows;
  const row = { agent: { top: at.head, tall: at.ground - at.head + 3 }, reward, value }[show.phase];
  if (row) return pen.rect(1, row.top, at.right - 1, row.tall, { ...style, fill: 0.05 });
  const left = at.x(show.t) - at.column / 2;
  const top = at.dense ? at.head : at.head - 20;
  pen.rect(left, top, at.column, at.bottom - top - 1, style);
  if (!isSumming(show)) return;
  const reach = Math.min(data.breakdown.steps[show.t].shares.length * at.column, at.right - left);
  const { delta } = at.rows;
  pen.rect(left, delta.top + 1, reach, delta.tall - 2, { term: "delta", fill: 0.1, stroke: 1.5, round: 6 });
}

// Until there are advantages to take apart, the side shows the current step, large.
function portrait(
  { pen, world, data: { film, first }, handles: live },
  { t, hint },
  [left, top, width, height],
) {
  const x = left + width / 2;
  pen.text(x, top + 11, `Step ${t + first}: push ${film.actions[t]}`, { bold: true, size: 15 });
  const tall = Math.min(height - 90, 170);
  const y = top + (height - tall) / 2 - 10;
  still(pen, world, film, t, [left, y, width, tall]);
  if (world.caveat) pen.text(x, y + tall + 16, world.caveat, { term: "muted", size: 13 });
  if (hint && live.notches) pen.text(x, top + height - 8, hint, { term: "muted", size: 13, fit: width });
}

// The side panels, with the numbers of step t in their marks.
function breakdownAt({ breakdown: { chart, steps, byLambda }, table, first }, t) {
  const { name, titles, shares: parts, rest } = steps[t];
  const x = parts.map((_, i) => first + t + i);
  const errors = table["TD error"].slice(t, t + parts.length);
  const own = [
    [{ x, y: errors }, { x, y: parts }, rest.length ? { y: rest } : { x: [], y: [], labelled: false }],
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
  const { pen, data, world, frame, t, memory, width, height } = stage;
  const { show } = frame;
  pen.layer("backdrop", [data, width, height], () => {
    memory.at = layOut(stage);
    memory.charts = [];
    memory.handles = handles(memory.at, data);
    rowNames(pen, memory.at, data, world);
    columns(pen, memory.at, data, world);
  });
  const { at } = memory;
  // The loupe follows the pointer too. The frame's working is drawn only while its own step is there.
  const looked = (at.loupe && stage.pointer ? stepAt(at, stage.pointer) : null) ?? show.t;
  const working = looked === show.t;
  const near = at.loupe ? loupeOn(at, looked) : at;
  const depends = [data, width, height, frame, looked];
  const pictured = data.film && (show.pictured || !isSumming(show));
  pen.layer("known", [data, width, height, frame, !stage.handles.notches], () => {
    spotlight(pen, at, data, show);
    progress(pen, at, data, show, !at.loupe);
    if (pictured) portrait(stage, show, at.side);
  });
  pen.layer("loupe", depends, () => {
    if (!at.loupe) return;
    const box = [near.left - 3, at.head - 20, near.right - near.left + 6, at.bottom - at.head + 19];
    pen.rect(...box, { term: "accent", fill: 0.05, stroke: 1.5, round: 7 });
    columns(pen, near, data, world);
    progress(pen, near, data, show, working);
  });
  pen.layer("motion", null, () => {
    if (!working) return;
    if (!data.film) walking(pen, near, data, show, t);
    const grown = data.table[at.rows[show.phase]?.name]?.[show.t];
    if (grown !== undefined) bar(pen, near, show.phase, show.t, grown && grown * t, { fill: 1, stroke: 1 });
    motion(pen, near, data, frame, t);
  });
  pen.layer("numbers", depends, () => {
    const given = working ? operands(frame, goesOn(data, show.t)) : {};
    for (const each of new Set([at, near])) {
      for (const [term, steps] of Object.entries(known(each, data, show)))
        numbers(pen, each, data, term, steps, show.t, each === near ? given[term] : []);
      nextValues(pen, each, data, frame, working && each === near);
    }
  });
  memory.charts[show.t] ??= breakdownAt(data, show.t);
  drawPanels(stage, pictured ? NO_PANELS : memory.charts[show.t], at.side);
}

// Picking a step goes to the frame that builds its advantage.
export const pick = ({ data, memory: { at } }, point) => data.picks[stepAt(at, point)] ?? null;

export const rows = (data, frame) =>
  beside(tableOf(data.table, data.first), chartRows(breakdownAt(data, frame.show.t), frame));
