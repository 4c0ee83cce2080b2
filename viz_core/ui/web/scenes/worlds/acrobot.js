// Two links, and the line that their tip must pass.

export function draw(pen, [left, top, width, height], [cos1, sin1, cos2, sin2]) {
  const [x, y, link] = [left + width / 2, top + height / 2, Math.min(width, height) / 4.3];
  const elbow = [x + link * sin1, y + link * cos1];
  const tip = [elbow[0] + link * (sin1 * cos2 + cos1 * sin2), elbow[1] + link * (cos1 * cos2 - sin1 * sin2)];
  pen.segment(left + 10, y - link, left + width - 10, y - link, {
    term: "goal:reward",
    stroke: 1.5,
    dash: "6 5",
  });
  pen.text(left + 10, y - link - 10, "swing above this", { term: "goal:reward", size: 13, anchor: "start" });
  pen.segment(x, y, ...elbow, { stroke: 8 });
  pen.segment(...elbow, ...tip, { term: "accent", stroke: 8 });
  for (const joint of [[x, y], elbow]) pen.circle(...joint, 5, { paper: true, stroke: 2 });
}
