// What collides in a picture, judged from its SVG alone. Nothing here uses the code that placed it.

const SLACK = 1; // things may touch, and overlap by this many pixels
const LARGEST_POINT = 20;
const curves = new Map();

const numbers = (text) => (text.match(/-?[\d.]+(?:e[-+]?\d+)?/g) ?? []).map(Number);
const grown = ([x0, y0, x1, y1], by) => [x0 - by, y0 - by, x1 + by, y1 + by];
const overlap = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];
const holds = (a, b) => a[0] <= b[0] && a[1] <= b[1] && b[2] <= a[2] && b[3] <= a[3];
const shared = (a, b) => a.map((value, i) => (i < 2 ? Math.max : Math.min)(value, b[i]));

function bounds(points) {
  const [xs, ys] = [points.map(([x]) => x), points.map(([, y]) => y)];
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

function sampled(shape) {
  const length = shape.getTotalLength();
  const steps = Math.min(Math.max(Math.ceil(length / 6), 8), 80);
  return Array.from({ length: steps + 1 }, (_, i) => {
    const { x, y } = shape.getPointAtLength((length * i) / steps);
    return [x, y];
  });
}

// The points along one unbroken part of a path. The browser follows curves for us, but slowly.
function along(d) {
  if (/[^MLHVZe\d\s.,+-]/.test(d)) {
    // A curve in relative steps, such as a dot, has the same shape wherever it starts.
    const [, start, steps] = d.match(/^M([^A-Za-z]*)([^A-Y]*)$/) ?? [d, "0 0", null];
    const key = steps === null ? d : `M0 0${steps}`;
    if (!curves.has(key)) {
      const path = document.createElementNS("http://www.w3.org/2000/svg", "path");
      path.setAttribute("d", key);
      curves.set(key, sampled(path));
    }
    const [left, top] = numbers(start);
    return curves.get(key).map(([x, y]) => [left + x, top + y]);
  }
  const points = [];
  for (const [, command, rest] of d.matchAll(/([MLHVZ])([^MLHVZ]*)/g)) {
    const [values, [x, y]] = [numbers(rest), points.at(-1) ?? []];
    if (command === "Z") points.push(points[0]);
    else if (command === "H") points.push([values[0], y]);
    else if (command === "V") points.push([x, values[0]]);
    else for (let i = 0; i < values.length; i += 2) points.push(values.slice(i, i + 2));
  }
  return points;
}

function outlines(node) {
  if (node.tagName === "path") return (node.getAttribute("d").match(/M[^M]+/g) ?? []).map(along);
  const [x, y, width, height, cx, cy, r] = ["x", "y", "width", "height", "cx", "cy", "r"].map((name) =>
    Number(node.getAttribute(name)),
  );
  if (node.tagName === "rect") return [along(`M${x} ${y}H${x + width}V${y + height}H${x}Z`)];
  return [along(`M${cx - r} ${cy}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`)];
}

// Whether the segment from a to b enters the box.
function enters(a, b, box) {
  let [from, to] = [0, 1];
  for (const i of [0, 1]) {
    const [near, far] = [(box[i] - a[i]) / (b[i] - a[i]), (box[i + 2] - a[i]) / (b[i] - a[i])];
    [from, to] = [Math.max(from, Math.min(near, far)), Math.min(to, Math.max(near, far))];
  }
  return from < to && box[0] < box[2] && box[1] < box[3];
}

// The box of a text's ink, or of its pill if it is a chip. `order` is when that was painted.
function labelOf(node, order) {
  const text = node.textContent;
  const pill = node.previousElementSibling;
  const { x, width } = node.getBBox();
  const [baseline, size] = ["y", "font-size"].map((name) => Number(node.getAttribute(name)));
  const { a, b, c, d, e, f } = node.transform.baseVal[0]?.matrix ?? new DOMMatrix();
  const corners = [
    [x, baseline - 0.72 * size],
    [x + width, baseline + 0.16 * size],
  ];
  const ink = bounds(corners.map(([u, v]) => [a * u + c * v + e, b * u + d * v + f]));
  const isPill = pill?.tagName === "rect" && pill.getAttribute("rx") > 0.45 * pill.getAttribute("height");
  const box = isPill && bounds(outlines(pill)[0]);
  if (box && holds(grown(box, 4), ink)) return { text, box, order, own: pill };
  return { text, box: ink, order };
}

function shapesOf(node, order) {
  const { term } = node.dataset;
  const clip = node.getAttribute("clip-path")?.match(/'(.*)'/)[1];
  const half = Number(node.getAttribute("stroke-width")) / 2;
  const fill = node.getAttribute("fill") === "none" ? 0 : Number(node.getAttribute("fill-opacity") ?? 1);
  return outlines(node).map((points) => {
    const box = bounds(points);
    const [width, height] = [box[2] - box[0], box[3] - box[1]];
    const isGrid = term === "grid" || (term === "faint" && (width === 0 || height === 0));
    const isRound = node.tagName !== "rect" && points.length > 8 && Math.abs(width - height) < 1;
    const isPoint = fill >= 0.15 && isRound && width > 0 && width <= LARGEST_POINT;
    // A stroke as wide as a road is ground to write on.
    const isLine = half > 0 && half < 6;
    const kind = isGrid ? null : isPoint ? "point" : isLine ? "line" : null;
    const opaque = fill === 1 && !node.hasAttribute("opacity");
    return { node, term, order, points, box, half, kind, opaque, clip: clip && bounds(along(clip)) };
  });
}

function meets(shape, label) {
  const reach = grown(label.box, shape.half - SLACK);
  const box = shape.clip ? shared(reach, shape.clip) : reach;
  if (shape.node === label.own || !overlap(grown(shape.box, 0.01), box)) return false;
  if (shape.clip && !overlap(shape.clip, grown(label.box, -SLACK))) return false;
  // A letter inside a ring or a disc is meant to be there.
  if (shape.points.length > 8 && shape.node.tagName === "circle" && holds(shape.box, box)) return false;
  // A pill at whose centre a line ends is a node of a graph.
  const centre = [0, 1].map((i) => (label.box[i] + label.box[i + 2]) / 2);
  const isAtCentre = ([x, y]) => Math.hypot(x - centre[0], y - centre[1]) < 2;
  if (label.own && shape.order < label.order && shape.points.length === 2 && shape.points.some(isAtCentre))
    return false;
  if (shape.kind === "point" && holds(box, shape.box)) return true;
  return shape.points.some((point, i) => i && enters(shape.points[i - 1], point, box));
}

export function collisions(svg) {
  const nodes = [...svg.querySelectorAll("text, path, rect, circle")].filter(
    (node) => Number(node.getAttribute("opacity") ?? 1) >= 0.15,
  );
  const isText = (node) => node.tagName === "text";
  const labels = nodes.flatMap((node, i) => (isText(node) && node.textContent.trim() ? labelOf(node, i) : []));
  const shapes = nodes.flatMap((node, i) => (isText(node) ? [] : shapesOf(node, i)));
  const { width, height } = svg.viewBox.baseVal;
  const found = new Set();
  labels.forEach((label, i) => {
    const say = (what) => found.add(`"${label.text}" ${what}`);
    if (!holds(grown([0, 0, width, height], SLACK), label.box)) say("is cut off by the edge");
    for (const other of labels.slice(0, i)) {
      if (overlap(grown(label.box, -SLACK), other.box)) say(`overlaps "${other.text}"`);
    }
    // Lines may end behind a card or a node that holds the text, but a chip must hide nothing.
    const covers = ({ opaque, order, box }) => opaque && order < label.order && holds(box, label.box);
    const ground = label.own ? -1 : (shapes.findLast(covers)?.order ?? -1);
    const middle = [0, 1, 0, 1].map((k) => (label.box[k] + label.box[k + 2]) / 2);
    for (const shape of shapes) {
      const isOnTop = shape.opaque && shape.order > label.order && shape.node.tagName !== "path";
      if (isOnTop && holds(shape.box, middle)) say(`is hidden by a shape of ${shape.term}`);
      if (!shape.kind || shape.order < ground || !meets(shape, label)) continue;
      say(`meets a ${shape.kind} of ${shape.term}`);
    }
  });
  return [...found];
}

// Shows up to `most` frames, evenly spread from the first to the last, and then the one that was there.
export function overFrames({ player }, most) {
  const { index, length, stage } = player;
  const count = Math.max(Math.min(most, length), 1);
  const spread = Array.from({ length: count }, (_, i) => Math.round((i * (length - 1)) / (count - 1 || 1)));
  const found = new Map();
  stage.pointer = null;
  for (const frame of new Set([index, ...spread.map((each) => Math.max(each, 0))])) {
    player.seek(frame);
    for (const each of collisions(stage.svg)) if (!found.has(each)) found.set(each, frame);
  }
  player.seek(index);
  return [...found].map(([each, frame]) => `frame ${frame}: ${each}`);
}
