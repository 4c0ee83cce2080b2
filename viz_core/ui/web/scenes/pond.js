// A frog crosses a pond whose arrows are its policy. Beside it go a chart, and a ladder of variances.

import { mix } from "../pen.js";
import { beside, tableOf } from "../tables.js";
import { rows as chartRows, drawPanels } from "./chart.js";
import { flies, frog, lilyPad, oval, wasp, water } from "./pond_life.js";

const NARROW = 760;
const isSmall = ({ pads }) => pads.length === 3;

// Boxes for the pond, the chart and the ladder: side by side, or stacked on a phone.
function boxes(data, width, height) {
  if (!data.charts) return [[0, 0, width, height]];
  if (width < NARROW) {
    const [pond, chart] = isSmall(data) ? [160, 330] : data.ladder ? [230, 220] : [220, 170];
    return [
      [0, 0, width, pond],
      [0, pond + 8, width, chart],
      [0, pond + chart + 12, width, data.ladder ? 148 : 0],
    ];
  }
  const [pond, chart] = isSmall(data) ? [0.32, 0.68] : data.ladder ? [0.5, 0.3] : [0.6, 0.4];
  return [
    [0, 0, pond * width - 14, height],
    [pond * width, 0, chart * width, height],
    [(pond + chart) * width, 0, (1 - pond - chart) * width, height],
  ];
}

export function leastHeight(data, width) {
  if (!data.charts) return 90;
  const [, top, , height] = boxes(data, width, 0).at(-1);
  return width < NARROW ? top + height : 230;
}

// Each pad's point, and the scale `k` of all that is drawn on it.
function layOut({ pads, charts }, width, height) {
  const hops = pads.at(-1).place[0];
  const tall = charts && hops === 1 ? 150 : 50 * (hops + 1);
  const k = Math.min(width / (hops + 1) / 88, height / tall, 1.6);
  const [left, right] = [36 * k, width - 22 - 32 * k];
  const rise = Math.min((height - 53 * k) / hops, 68 * k);
  const points = pads.map(({ place: [column, up] }) => [
    mix(left, right, column / hops),
    height / 2 + (hops > 1 ? 8 : 4) * k - up * rise,
  ]);
  return { points, k };
}

const along = ([x0, y0], [x1, y1], t) => [mix(x0, x1, t), mix(y0, y1, t)];

// An arrow's length and thickness both follow its action's chance.
function arrow(pen, from, to, chance, k, dimmed) {
  const gap = (27 * k) / (to[0] - from[0]);
  const tip = along(from, to, mix(gap, 1 - gap, 0.12 + 0.88 * chance));
  const style = { term: "policy", stroke: (0.8 + 5.5 * chance) * k, head: (3 + 8 * chance) * k };
  pen.arrow(along(from, to, gap), tip, 0, { ...style, opacity: dimmed ? 0.3 : 0.5 + 0.5 * chance });
}

function drawPond({ pen, data, frame: { show }, previous, t }, width, height) {
  const { pads } = data;
  const { points, k } = layOut(data, width, height);
  const { route, hops = 0, chances = [], odds = [], chips = [], tags = {}, ringed = {} } = show;
  const travelled = route.length - 1 - hops * (1 - t);
  const done = Math.floor(travelled);
  const leaving = travelled - done;
  const here = along(points[route[done]], points[route[done + 1] ?? route[done]], leaving);
  const visited = route.slice(0, done + 1);
  const tight = width < 460;
  const size = Math.min(Math.max(14 * k, 11.5), 17);

  pen.layer("water", [width, height], () => water(pen, width, height));
  pen.layer("trail", null, () => {
    const trail = [...visited.map((pad) => points[pad]), here];
    pen.line(trail, { term: "faint:wasp", stroke: Math.max(13 * k, 12.5), opacity: 0.35 });
    for (const pad in ringed) pen.path(oval(...points[pad], 26.5 * k, 13.5 * k), { term: "accent", fill: 1 });
  });
  pen.layer("pads", [pads, width, height], () => {
    pads.forEach(({ label }, pad) => {
      const [x, y] = points[pad];
      lilyPad(pen, [x, y], k);
      pen.text(x + k, y + k, label, {
        term: label === "0" ? "muted" : "reward",
        bold: true,
        size,
        fit: 42 * k,
      });
    });
  });
  pen.layer("life", null, () => {
    chances.forEach((now, pad) => {
      const up = mix(previous.show.chances?.[pad] ?? now, now, t);
      for (const [action, next] of pads[pad].next.entries()) {
        const isTaken = route.includes(pad) && route.includes(next);
        arrow(pen, points[pad], points[next], action ? up : 1 - up, k, odds.length && !isTaken);
      }
    });
    pads.forEach(({ flies: count }, pad) => {
      if (count < 0 && pad !== route[done]) wasp(pen, points[pad], k);
      if (count > 0 && !visited.includes(pad)) flies(pen, points[pad], count, k);
    });
    const leap = Math.sin(Math.PI * leaving);
    const glum = !leaving && pads[route[done]].flies < 0;
    const feet = [here[0], here[1] - (route[done] || leaving ? 6 : -2) * k - 22 * k * leap];
    frog(pen, feet, route[done] || leaving ? k : 1.15 * k, { leap, glum });
    if (glum) wasp(pen, [here[0] + 25 * k, here[1] - 8 * k], k);
  });
  pen.layer("words", null, () => {
    chips.slice(0, done).forEach((text, hop) => {
      pen.chip(...along(points[route[hop]], points[route[hop + 1]], 0.5), text, {
        term: show.term,
        size: tight ? 10 : size,
      });
    });
    // A hop's number stands on its outer side, away from the pad's other arrow.
    const changes = width > 600 && show.changes;
    (changes || odds).slice(0, done).forEach((text, hop) => {
      const [from, to] = [points[route[hop]], points[route[hop + 1]]];
      const [x, y] = along(from, to, tight ? 0.28 : 0.45);
      pen.text(x, y + Math.sign(to[1] - from[1]) * (tight ? 16 : 18), text, {
        halo: true,
        term: "policy",
        bold: true,
        size: Math.min(size, changes ? 13 : 15),
      });
    });
    for (const [pad, name] of Object.entries(ringed)) {
      const [x, y] = points[pad];
      pen.text(x, y - 15 * k - size / 2, name, { term: "accent", bold: true, size: size + 1 });
    }
    for (const [pad, text] of Object.entries(tags)) {
      const [x, y] = points[pad];
      // Where there is no room between the chips, a tag goes to the foot of its column.
      const below = chips.length && tight ? height - 11 : y + 14 * k + 0.65 * size;
      pen.text(x, below, text, { term: show.tagTerm, bold: true, size, halo: true });
    }
    const corner = { anchor: "start", bold: true, size: size + 1.5 };
    pen.text(12, 18, show.heading ?? show.baseline ?? "", {
      ...corner,
      term: show.heading ? "ink" : "value",
    });
    if (show.heading && show.baseline) pen.text(12, height - 38, show.baseline, { ...corner, term: "value" });
    if (t === 1 || !hops) {
      pen.text(12, height - 17, show.total ?? "", { ...corner, term: show.totalTerm ?? "return" });
    }
  });
}

// A bar for each weight's variance. Those still to come are grey.
function drawLadder({ pen, data, frame: { show } }, [left, top, width, height]) {
  const pitch = Math.min((height - 44) / data.ladder.length, 52);
  const [start, end] = [left + 8, left + width - 8];
  pen.text(start, top + 10, "Exact variance of a dot", { anchor: "start", bold: true, size: 15 });
  data.ladder.forEach(({ name, term: own, share, label }, i) => {
    const y = top + 22 + pitch * (i + 0.35);
    const style = { term: i <= show.stage ? own : "muted", bold: i === show.stage };
    pen.text(start, y, name, { ...style, anchor: "start" });
    pen.text(end, y, label, { ...style, anchor: "end" });
    const fill = i === show.stage ? 1 : 0.35;
    pen.rect(start, y + 10, Math.max(share * (end - start), 1.5), pitch / 5, { ...style, fill, round: 2 });
  });
  pen.text(start, top + height - 10, show.aside ?? "", { term: "muted", anchor: "start", size: 13 });
}

export function draw(stage) {
  const { pen, data, frame, width, height } = stage;
  const [pond, chart, ladder] = boxes(data, width, height);
  drawPond(stage, pond[2], pond[3]);
  if (chart) drawPanels(stage, data.charts[frame.show.chart ?? 0], chart);
  pen.layer("ladder", [data, frame, width, height], () => data.ladder && drawLadder(stage, ladder));
}

export function rows({ pads, charts, ladder, values }, frame) {
  const { chances, weights, route, chart = 0 } = frame.show;
  const columns = { pad: pads.map((_, pad) => pad), reward: pads.map(({ pays }) => pays) };
  if (chances) columns["chance of up"] = chances;
  if (values) columns.value = values;
  if (weights) columns["weight of its hop"] = pads.map((_, pad) => weights[route.indexOf(pad)]);
  const tables = [tableOf(columns), chartRows(charts[chart], frame)];
  if (ladder)
    tables.push([["weighted by", "variance"], ...ladder.map(({ name, variance }) => [name, variance])]);
  return beside(...tables);
}
