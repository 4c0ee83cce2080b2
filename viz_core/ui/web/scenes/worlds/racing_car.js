// The track, and a car with its radars.

// Draws the track, and gives the mapping from its units to the picture's.
export function road(pen, [left, top, width, height], scenery) {
  const [across, down] = scenery.size;
  const scale = Math.min(width / across, height / down);
  const place = ([x, y]) => [
    left + width / 2 + (x - across / 2) * scale,
    top + height / 2 + (y - down / 2) * scale,
  ];
  const centre = scenery.centre.map(place);
  const wide = scenery.road * scale;
  pen.line(centre, { term: "faint", stroke: wide + 3, closed: true });
  pen.line(centre, { term: "grid", stroke: wide, closed: true });
  pen.line(centre, { term: "faint", stroke: 1, dash: "6 9", closed: true });
  const [x, y] = centre[0];
  pen.segment(x, y - wide / 2, x, y + wide / 2, { stroke: 4, dash: "4 4", cap: "butt" });
  return { place, scale };
}

// The pose is x, y and heading, then each radar's reading as a share of its range.
export function car(pen, { place, scale }, [x, y, heading, ...readings], scenery, { term, radars, opacity }) {
  const ahead = (angle, distance) =>
    place([x + distance * Math.cos(heading + angle), y + distance * Math.sin(heading + angle)]);
  for (const [i, angle] of (radars ? scenery.radars : []).entries()) {
    const end = ahead(angle, readings[i] * scenery.range);
    pen.segment(...place([x, y]), ...end, { term: "radar:advantage", stroke: 1.3 });
    pen.circle(...end, 2.5, { term: "radar:advantage", fill: 1 });
  }
  const size = Math.max(20, 9 / scale);
  pen.line([ahead(0, size), ahead(2.5, size * 0.85), ahead(Math.PI, size * 0.3), ahead(-2.5, size * 0.85)], {
    term,
    fill: 1,
    closed: true,
    opacity,
  });
}

export function draw(pen, box, pose, scenery) {
  car(pen, road(pen, box, scenery), pose, scenery, { term: "accent", radars: true });
}

// The stretch of road round the car.
export function closeUp(pen, [left, top, width, height], pose, scenery) {
  const side = Math.min(width - 3, height);
  const scale = side / (2.2 * scenery.road);
  const [x, y] = [left + width / 2, top + height / 2];
  const place = (point) => [x + (point[0] - pose[0]) * scale, y + (point[1] - pose[1]) * scale];
  const clip = `M${x - side / 2} ${y - side / 2}h${side}v${side}h${-side}Z`;
  const near = (spot) => (Math.hypot(spot[0] - x, spot[1] - y) < 1.5 * side ? spot : null);
  const centre = [...scenery.centre, scenery.centre[0]].map(place).map(near);
  pen.line(centre, { term: "faint", stroke: scenery.road * scale + 2, clip });
  pen.line(centre, { term: "grid", stroke: scenery.road * scale, clip });
  car(pen, { place, scale }, pose, scenery, { term: "accent" });
}
