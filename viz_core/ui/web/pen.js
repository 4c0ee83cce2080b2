// Draws into an SVG as if it were a canvas, but reuses elements and touches only what changed.

const SVG = "http://www.w3.org/2000/svg";

export const mix = (from, to, t) => from + (to - from) * t;
export const clamp = (x, low, high) => Math.min(high, Math.max(low, x));

// Python writes every number that a lesson prints. Ticks, the pointer's read-out and the CSV depend on
// the screen, so they spell a number out as it arrived, in single precision, and never shorten it.
export const asSent = (x) => (Number.isInteger(x) ? x : Number(x.toPrecision(7)));
export const spelled = (x) => String(asSent(x)).replaceAll("-", "−").replace("+", "");

// An operand's text, less the brackets that a formula puts round a negative one.
export const bare = (text) => text.replace(/[()]/g, "");

// Fills `node` with text in which `_{...}` is a subscript and `^{...}` a superscript.
export function write(node, text) {
  let lowered = 0;
  const parts = text.split(/([_^]\{[^}]*\})/).map((part, i) => {
    const small = i % 2 === 1;
    const low = part[0] === "_";
    const textContent = small ? part.slice(2, -1) : part;
    if (node.namespaceURI !== SVG)
      return small ? Object.assign(document.createElement(low ? "sub" : "sup"), { textContent }) : part;
    if (!part || !(small || lowered)) return part;
    // Older Firefox has no baseline-shift, so each part moves by dy from where the last one ended.
    const [size, depth] = small ? [0.72, low ? 0.22 : -0.36] : [1, 0];
    const span = Object.assign(document.createElementNS(SVG, "tspan"), { textContent });
    span.setAttribute("font-size", `${size}em`);
    span.setAttribute("dy", `${(depth - lowered) / size}em`);
    lowered = depth;
    return span;
  });
  node.replaceChildren(...parts);
}

const tenth = (x) => Math.round(x * 10) / 10;

export class Pen {
  constructor(svg) {
    this.svg = svg;
    this.layers = new Map();
  }

  // Draws a layer. With `depends`, it is left as it is until one of those values changes.
  layer(name, depends, paint) {
    if (!this.layers.has(name)) {
      const group = this.svg.appendChild(document.createElementNS(SVG, "g"));
      group.dataset.layer = name;
      this.layers.set(name, { group, slots: [] });
    }
    const layer = this.layers.get(name);
    if (depends && layer.depends?.every((value, i) => value === depends[i])) return;
    layer.depends = depends;
    this.current = layer;
    this.used = 0;
    paint();
    for (const { node } of layer.slots.splice(this.used)) node.remove();
  }

  put(tag, attributes, style, text) {
    const { group, slots } = this.current;
    let slot = slots[this.used];
    if (slot?.tag !== tag) {
      const node = document.createElementNS(SVG, tag);
      if (slot) slot.node.replaceWith(node);
      else group.append(node);
      slot = { tag, node, attributes: {} };
      slots[this.used] = slot;
    }
    this.used += 1;
    const { term = "ink", fill = 0, stroke = 0, dash, opacity, clip, paper } = style;
    // "variance:reward" is the term "variance", in the colour of "reward".
    const [quantity, colour = quantity] = term.split(":");
    const all = {
      ...attributes,
      "data-term": quantity,
      fill: paper ? "var(--paper)" : fill ? `var(--${colour})` : "none",
      "fill-opacity": paper || fill === 1 || !fill ? undefined : fill,
      stroke: stroke ? `var(--${colour})` : undefined,
      "stroke-width": stroke || undefined,
      style: stroke ? `--width:${stroke}px` : undefined,
      "stroke-dasharray": dash || undefined,
      opacity: opacity ?? undefined,
      "clip-path": clip && `path('${clip}') view-box`,
    };
    for (const name in all) {
      if (all[name] === slot.attributes[name]) continue;
      if (all[name] === undefined) slot.node.removeAttribute(name);
      else slot.node.setAttribute(name, all[name]);
    }
    slot.attributes = all;
    if (text !== slot.text) write(slot.node, text);
    slot.text = text;
  }

  rect(x, y, width, height, style = {}) {
    const box = {
      x: tenth(Math.min(x, x + width)),
      y: tenth(Math.min(y, y + height)),
      width: tenth(Math.abs(width)),
      height: tenth(Math.abs(height)),
    };
    this.put("rect", { ...box, rx: style.round }, style);
  }

  circle(x, y, radius, style = {}) {
    this.put("circle", { cx: tenth(x), cy: tenth(y), r: tenth(radius) }, style);
  }

  path(d, style = {}) {
    this.put("path", { d, "stroke-linecap": style.cap ?? "round", "stroke-linejoin": "round" }, style);
  }

  // A line through `points`; a null among them leaves a gap.
  line(points, style = {}) {
    let d = "";
    points.forEach((point, i) => {
      if (point) d += `${points[i - 1] ? "L" : "M"}${tenth(point[0])} ${tenth(point[1])}`;
    });
    this.path(style.closed && d ? `${d}Z` : d, { stroke: 1, ...style });
  }

  segment(x0, y0, x1, y1, style = {}) {
    this.path(`M${tenth(x0)} ${tenth(y0)}L${tenth(x1)} ${tenth(y1)}`, { stroke: 1, ...style });
  }

  // A curve that bows sideways by `bend`, with a head at its end.
  arrow([x0, y0], [x1, y1], bend, style = {}) {
    const length = Math.hypot(x1 - x0, y1 - y0) || 1;
    const cx = (x0 + x1) / 2 + (bend * (y1 - y0)) / length;
    const cy = (y0 + y1) / 2 - (bend * (x1 - x0)) / length;
    const angle = Math.atan2(cy - y1, cx - x1);
    const size = style.head ?? 7;
    const barb = (turn) => `${x1 + size * Math.cos(angle + turn)} ${y1 + size * Math.sin(angle + turn)}`;
    this.path(`M${x0} ${y0}Q${cx} ${cy} ${x1} ${y1}M${barb(0.5)}L${x1} ${y1}L${barb(-0.5)}`, {
      stroke: 1.5,
      ...style,
    });
  }

  // With `fit`, text that would be wider than that is set smaller. `turned` text reads upwards.
  text(x, y, text, style = {}) {
    const size = tenth(Math.min(style.size ?? 14, (style.fit ?? Infinity) / textWidth(text, 1)));
    const attributes = {
      x: tenth(x),
      y: tenth(y + 0.34 * size),
      "font-size": size,
      "font-weight": style.bold ? 650 : undefined,
      "text-anchor": style.anchor ?? "middle",
      class: style.halo ? "halo" : undefined,
      transform: style.turned ? `rotate(-90 ${tenth(x)} ${tenth(y)})` : undefined,
    };
    this.put("text", attributes, { ...style, fill: 1, stroke: 0, paper: false }, String(text));
  }

  // A label in a pill, readable over anything.
  chip(x, y, text, style = {}) {
    const size = style.size ?? 14;
    const width = textWidth(text, size) + 16;
    this.card(x - width / 2, y - size * 0.8, width, size * 1.6, { round: size * 0.8, ...style });
    this.text(x, y, text, { ...style, size, bold: true, dash: undefined });
  }

  card(x, y, width, height, style = {}) {
    this.rect(x, y, width, height, { round: 7, ...style, paper: true, stroke: 0 });
    this.rect(x, y, width, height, { round: 7, fill: 0.1, stroke: 1.4, ...style });
  }
}

export const textWidth = (text, size) => String(text).replace(/[_^]\{|\}/g, "").length * size * 0.5;
