// The tasks themselves. Each function draws one observation into a box.

import { clamp } from "../pen.js";

function cartPole(pen, [left, top, width, height], [position, , angle]) {
  const unit = Math.min(width / 5.4, height / 1.5);
  const ground = top + height * 0.5 + unit * 0.9;
  const middle = left + width / 2;
  const [x, pole] = [middle + position * unit, Math.min(height * 0.62, unit * 1.9)];
  const rail = Math.min(ground, top + height - 8);
  pen.segment(middle - 2.6 * unit, rail, middle + 2.6 * unit, rail, { term: "faint", stroke: 2 });
  for (const side of [-2.4, 2.4]) {
    pen.segment(middle + side * unit, rail - 8, middle + side * unit, rail + 6, { term: "muted", stroke: 2 });
  }
  const hinge = rail - unit * 0.42;
  pen.rect(x - unit * 0.4, hinge, unit * 0.8, unit * 0.3, { fill: 1, round: 4 });
  for (const side of [-0.22, 0.22])
    pen.circle(x + side * unit, rail - unit * 0.09, unit * 0.09, { paper: true, stroke: 2 });
  const tip = [x + pole * Math.sin(angle), hinge - pole * Math.cos(angle)];
  pen.segment(x, hinge, ...tip, { term: "accent", stroke: clamp(unit * 0.11, 3, 9) });
  pen.circle(x, hinge, 3.5, { paper: true, stroke: 1.5 });
}

function pendulum(pen, [left, top, width, height], [cos, sin]) {
  const [x, y, length] = [left + width / 2, top + height / 2, Math.min(width, height) * 0.4];
  pen.circle(x, y, length, { term: "faint", stroke: 1, dash: "2 5" });
  pen.segment(x, y, x - sin * length, y - cos * length, { term: "accent", stroke: length * 0.1 });
  pen.circle(x - sin * length, y - cos * length, length * 0.13, { term: "accent", fill: 1 });
  pen.circle(x, y, 4, { paper: true, stroke: 2 });
}

// The corner and size of each cell of a square grid, row by row.
function cells([left, top, width, height], side) {
  const cell = Math.min(width, height) / side;
  const start = (middle, i) => middle + (i - side / 2) * cell;
  return Array.from({ length: side * side }, (_, i) => [
    start(left + width / 2, i % side),
    start(top + height / 2, Math.floor(i / side)),
    cell,
  ]);
}

// The pose is the nine cells, then the cell just played and its reward.
function board(pen, box, pose) {
  const [played, reward] = pose.slice(9);
  for (const [i, [x, y, cell]] of cells(box, 3).entries()) {
    const term = i === played ? (reward < 0 ? "taken:wrong" : "reward") : pose[i] ? "accent" : "faint";
    pen.rect(x + 2, y + 2, cell - 4, cell - 4, {
      term,
      fill: pose[i] ? 0.2 : 0,
      stroke: i === played ? 3 : 1,
      round: 6,
    });
    if (pose[i])
      pen.text(x + cell / 2, y + cell / 2, i === played && reward < 0 ? "×" : "●", {
        term,
        size: cell * 0.45,
      });
  }
}

function acrobot(pen, [left, top, width, height], [cos1, sin1, cos2, sin2]) {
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

function frozenLake(pen, box, [state], map) {
  const looks = {
    S: ["start:value", 0.1, "start"],
    F: ["ice:value", 0.1, ""],
    H: ["ink", 0.22, "hole"],
    G: ["goal:reward", 0.25, "goal"],
  };
  for (const [i, [x, y, cell]] of cells(box, map.length).entries()) {
    const [term, fill, name] = looks[map.join("")[i]];
    pen.rect(x + 2, y + 2, cell - 4, cell - 4, { term, fill, round: name === "hole" ? cell : 6 });
    pen.text(x + cell / 2, y + cell / 2, name, { term, size: 13 });
    pen.circle(x + cell / 2, y + cell / 2, i === state ? cell * 0.28 : 0, { term: "accent", fill: 1 });
  }
}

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

function racingCar(pen, box, pose, scenery) {
  car(pen, road(pen, box, scenery), pose, scenery, { term: "accent", radars: true });
}

export const worlds = {
  "Acrobot-v1": acrobot,
  "FrozenLake-v1": frozenLake,
  "RacingCar-v0": racingCar,
  Board: board,
  "CartPole-v1": cartPole,
  "Pendulum-v1": pendulum,
};
