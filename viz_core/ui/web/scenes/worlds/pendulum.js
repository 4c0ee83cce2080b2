// A pendulum, whose angle is 0 when it is upright.

export function draw(pen, [left, top, width, height], [cos, sin]) {
  const [x, y, length] = [left + width / 2, top + height / 2, Math.min(width, height) * 0.4];
  pen.circle(x, y, length, { term: "faint", stroke: 1, dash: "2 5" });
  pen.segment(x, y, x - sin * length, y - cos * length, { term: "accent", stroke: length * 0.1 });
  pen.circle(x - sin * length, y - cos * length, length * 0.13, { term: "accent", fill: 1 });
  pen.circle(x, y, Math.min(4, length * 0.12), { paper: true, stroke: Math.min(2, length * 0.07) });
}
