// Two links, and the line that their tip must pass.

export function closeUp(pen, [left, top, width, height], [cos1, sin1, cos2, sin2]) {
  const [x, y, link] = [left + width / 2, top + height / 2, Math.min(width, height) / 4.3];
  const elbow = [x + link * sin1, y + link * cos1];
  const tip = [elbow[0] + link * (sin1 * cos2 + cos1 * sin2), elbow[1] + link * (cos1 * cos2 - sin1 * sin2)];
  const stroke = Math.min(8, link * 0.3);
  pen.segment(left + 10, y - link, left + width - 10, y - link, {
    term: "goal:reward",
    stroke: 1.5,
    dash: "6 5",
  });
  pen.segment(x, y, ...elbow, { stroke });
  pen.segment(...elbow, ...tip, { term: "accent", stroke });
  for (const joint of [[x, y], elbow])
    pen.circle(...joint, stroke * 0.62, { paper: true, stroke: stroke / 4 });
}

export function draw(pen, box, pose) {
  const [left, top, width, height] = box;
  const goal = top + height / 2 - Math.min(width, height) / 4.3;
  pen.text(left + 10, goal - 10, "swing above this", { term: "goal:reward", size: 13, anchor: "start" });
  closeUp(pen, box, pose);
}
