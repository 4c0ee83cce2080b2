// A policy or its values over a task's states: as a plane of cells, along a track, or on a board.

import { clamp, mix, spelled, textWidth } from "../pen.js";
import { Plot } from "../plot.js";
import { cells } from "./grid.js";

const SHADES = 12;
const DARKEST = 0.85;
const ROAD = 80;
const ARROWS = [
  [-1, 0],
  [0, 1],
  [1, 0],
  [0, -1],
];

// A share of a map's range as a colour. A policy's is blank in the middle, where it is undecided.
function shade({ signs }, share) {
  const strength = signs ? Math.abs(2 * share - 1) : mix(0.05, 1, share);
  const term = signs ? (share < 0.5 ? "ink:second" : "ink:policy") : "ink:value";
  return { term, fill: (Math.round(strength * SHADES) / SHADES) * DARKEST };
}

const shareOf = ({ cells, range: [low, high] }, i) => clamp((cells[i] - low) / (high - low || 1), 0, 1);
const box = (left, top, right, bottom) => `M${left} ${top}H${right}V${bottom}H${left}Z`;

// Each shape draws its ground and says where a state is, and what outline each cell has.
const SHAPES = {
  plane(pen, { x, axes }, area) {
    const plot = new Plot({ title: "", marks: [], x: axes[0], y: axes[1] }, ...area);
    const { left, right, top, bottom } = plot;
    const side = Math.sqrt(x.length);
    plot.axes(pen);
    pen.rect(left, top, right - left, bottom - top, { term: "faint", paper: true, stroke: 1 });
    const across = (column) => Math.round(mix(left, right, column / side));
    const up = (row) => Math.round(mix(bottom, top, row / side));
    const outline = (i) => {
      const [column, row] = [i % side, Math.floor(i / side)];
      return box(across(column), up(row + 1), across(column + 1), up(row));
    };
    return {
      place: ([a, b]) => [clamp(plot.x(a), left, right), clamp(plot.y(b), top, bottom)],
      outline,
      isSigned: (i) => (i % side) % 3 === 1 && Math.floor(i / side) % 3 === 1,
      span: [top, bottom],
      reach: 10,
    };
  },

  track(pen, { x, y }, [left, top, width, height]) {
    const extent = (list) => [
      Math.max(...list) - Math.min(...list),
      (Math.max(...list) + Math.min(...list)) / 2,
    ];
    const [[across, middleX], [down, middleY]] = [extent(x), extent(y)];
    const scale = Math.min((width - 26) / (across + ROAD), (height - 60) / (down + ROAD));
    const place = ([a, b]) => [
      left + width / 2 - 7 + (a - middleX) * scale,
      top + height / 2 + (b - middleY) * scale,
    ];
    const at = (i) => place([x.at(i % x.length), y.at(i % x.length)]);
    // The point on one edge of the road, between cell i and the one before it.
    const edge = (i, side) => {
      const [[x0, y0], [x1, y1]] = [at(i - 1), at(i)];
      const out = (side * ROAD * scale) / 2 / Math.hypot(x1 - x0, y1 - y0);
      return [(x0 + x1) / 2 - out * (y1 - y0), (y0 + y1) / 2 + out * (x1 - x0)];
    };
    for (const side of [-1, 1]) {
      const points = x.map((_, i) => edge(i, side));
      pen.line(points, { term: "faint", closed: true });
    }
    const [startX, startY] = edge(0, 1);
    pen.segment(startX, startY, ...edge(0, -1), { stroke: 2 });
    pen.text(startX, startY + 11, "start →", { size: 12.5, term: "muted" });
    return {
      place,
      outline: (i) => `M${[edge(i, -1), edge(i + 1, -1), edge(i + 1, 1), edge(i, 1)].join("L")}Z`,
      isSigned: (i) => i % 5 === 3,
      span: [top + 30, top + height - 24],
      reach: 14,
    };
  },

  board(pen, { x, endings }, [left, top, width, height]) {
    const squares = cells([left + 3, top + 24, width - 18, height - 28], Math.sqrt(x.length));
    const [x0, y0, size] = squares[0];
    squares.forEach(([a, b], i) => {
      pen.rect(a + 1, b + 1, size - 2, size - 2, { term: "faint", stroke: 1, fill: endings[i] ? 0.15 : 0 });
      pen.text(a + size / 2, b + size / 2, endings[i], { term: "muted", size: 13 });
    });
    return {
      place: ([column, row]) => [x0 + (column + 0.5) * size, y0 + (row + 0.5) * size],
      outline: (i) =>
        box(squares[i][0] + 1, squares[i][1] + 1, squares[i][0] + size - 1, squares[i][1] + size - 1),
      span: [y0 + 4, squares.at(-1)[1] + size - 4],
      reach: size / 2,
      ring: size * 0.45,
    };
  },
};

// One path for each colour keeps the picture small.
function paint(pen, map, ground) {
  const paths = new Map();
  map.cells.forEach((value, i) => {
    if (value === null) return;
    const look = JSON.stringify(shade(map, shareOf(map, i)));
    paths.set(look, (paths.get(look) ?? "") + ground.outline(i));
  });
  for (const [look, d] of paths) pen.path(d, JSON.parse(look));
}

// The numbers or signs that stand on some cells, so that colour is not the only cue.
function labelsOf(map, { isSigned, centres }) {
  return (map.cells ?? []).flatMap((value, i) => {
    const share = shareOf(map, i);
    const isDecided = map.signs && isSigned(i) && Math.abs(share - 0.5) > 0.1;
    const text = isDecided ? map.signs[share < 0.5 ? 0 : 1] : map.texts?.[i];
    const term = shade(map, share).fill > 0.7 ? "ink:paper" : "ink";
    return text && value !== null ? { at: centres[i], text, term } : [];
  });
}

function colourBar(pen, map, x, [top, bottom]) {
  const steps = 2 * SHADES;
  const y = (share) => Math.round(mix(bottom, top, share));
  for (let i = 0; i < steps; i++) {
    pen.path(box(x, y((i + 1) / steps), x + 9, y(i / steps)), shade(map, i / (steps - 1)));
  }
  pen.rect(x, y(1), 9, y(0) - y(1), { term: "faint", stroke: 1 });
  map.ticks.forEach((tick, i) => {
    const at = mix(bottom - 5, top + 5, i / (map.ticks.length - 1));
    pen.text(x + 13, at, tick, { anchor: "start", size: 12.5, term: "muted", fit: 42 });
  });
}

function arrows(pen, map, { centres, reach, span }, keyX) {
  const arrow = ([x, y], [dx, dy], probability) => {
    const length = probability * (reach - 3);
    const look = { term: "policy", stroke: 1 + 1.6 * probability, head: Math.min(7, length * 0.6) };
    if (length > 1) pen.arrow([x, y], [x + dx * length, y + dy * length], 0, look);
  };
  Object.values(map.arrows).forEach((probabilities, action) => {
    centres.forEach((centre, i) => {
      arrow(centre, ARROWS[action], probabilities[i]);
    });
  });
  map.key.forEach(([probability, text], i) => {
    const y = span[0] + 12 + i * 44;
    arrow([keyX, y], [1, 0], probability);
    pen.text(keyX, y + 16, text, { anchor: "start", size: 12.5, term: "muted" });
  });
}

// Draws one of the two maps into a box, and gives its ground.
export function drawMap(pen, maps, term, [left, top, width, height]) {
  const map = maps[term];
  const barWidth = 16 + clamp(Math.max(...(map.ticks ?? []).map((tick) => textWidth(tick, 12.5))), 26, 42);
  const title = { anchor: "start", bold: true, size: 15, term, fit: width * 1.06 };
  pen.text(left + 4, top + 10, map.title, title);
  const ground = SHAPES[maps.shape](pen, maps, [left, top, width - barWidth + 6, height]);
  ground.centres = maps.x.map((x, i) => ground.place([x, maps.y[i]]));
  const barX = left + width - barWidth - 4;
  if (map.arrows) arrows(pen, map, ground, barX + 4);
  if (map.cells) {
    paint(pen, map, ground);
    colourBar(pen, map, barX, ground.span);
  }
  return { ...ground, map, term, labels: labelsOf(map, ground), between: [left, left + width] };
}

// The labels, and the agent's state as a ring. A small ring trails dots, and hides a label that it meets.
export function drawTrail(pen, { place, labels, reach, ring }, spots) {
  const points = spots.map(place);
  const now = points.at(-1);
  const apart = ([x0, y0], [x1, y1]) => Math.max(Math.abs(x1 - x0), Math.abs(y1 - y0));
  for (const { at, text, term } of labels) {
    const isHidden = now && !ring && apart(at, now) < 13;
    pen.text(...at, isHidden ? "" : text, { size: 12.5, fit: 1.6 * reach, bold: true, term });
  }
  if (!now) return;
  const dots = ring ? [] : points.filter((point) => labels.every(({ at }) => apart(at, point) > 7));
  const d = dots.map(([x, y]) => `M${x.toFixed(1)} ${y.toFixed(1)}h0`).join("");
  pen.path(d, { stroke: 2.6, opacity: 0.6 });
  pen.circle(...now, ring ?? 5.5, { term: "ink:paper", stroke: ring ? 0 : 4.5 });
  pen.circle(...now, ring ?? 5.5, { stroke: 2 });
}

export function readOut(pen, { map, term, centres, reach, between }, [px, py]) {
  const distances = centres.map(([x, y]) => Math.hypot(x - px, y - py));
  const i = distances.indexOf(Math.min(...distances));
  if (distances[i] > reach || (map.cells?.[i] ?? null) === null) return;
  const [x, y] = centres[i];
  pen.circle(x, y, 3, { fill: 1 });
  pen.chip(clamp(x, between[0] + 48, between[1] - 48), y - 18, spelled(map.cells[i]), { term, size: 13 });
}

// For the CSV, in the columns of a chart's: a cell's place is x and y, and its number follows.
export function mapRows({ x, y, axes, policy, value }) {
  const place = `${axes[0].label}; y is ${axes[1].label}`;
  return [policy, value].flatMap(({ title, cells, arrows }) =>
    Object.entries(arrows ?? { [title]: cells ?? [] }).flatMap(([series, numbers]) =>
      numbers.map((number, i) => [title, series, "map", place, x[i], y[i], null, number]),
    ),
  );
}
