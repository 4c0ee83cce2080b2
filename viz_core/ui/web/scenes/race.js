// Ghost cars on one track. They pass through each other; a cross marks where one left the road.

import { around, drawLabels, Space } from "../labels.js";
import { LINE, linesOf, paragraph } from "./paragraph.js";
import { car, road } from "./worlds/racing_car.js";

const NARROW = 700;

const ROW = 24;

// On a phone the brief, the track and the scores are stacked.
const briefHeight = ({ brief }, width) => LINE * linesOf(brief, width - 8).length + 4;
const trackHeight = ({ scenery: { size } }, width) => (width * size[1]) / size[0];

export const leastHeight = (data, width) =>
  width < NARROW ? briefHeight(data, width) + trackHeight(data, width) + ROW * data.cars.length : 330;

export function draw({ pen, data, index, t, width, height, memory }) {
  const narrow = width < NARROW;
  pen.layer("road", [data, width, height], () => {
    const area = narrow
      ? [0, briefHeight(data, width), width, trackHeight(data, width)]
      : [0, 0, width - 230, height];
    paragraph(pen, narrow ? [4, 0, width - 8] : [width - 215, 8, 210], data.brief);
    memory.map = road(pen, area, data.scenery);
    // Names keep to the roadside, where they hide no car, trail or radar.
    const centre = data.scenery.centre.map(memory.map.place);
    memory.roadside = new Space(area);
    memory.roadside.takeLine([...centre, centre[0]], data.scenery.road * memory.map.scale + 4);
    memory.offsets = new Map();
  });
  pen.layer("cars", null, () => {
    const names = [];
    for (const [i, { name, term, poses, laps, crashed }] of [...data.cars.entries()].reverse()) {
      const step = Math.min(index, poses.length - 1);
      const out = crashed && index >= poses.length - 1;
      const trail = poses.slice(Math.max(0, step - 25), step + 1).map(memory.map.place);
      pen.line(trail, { term, stroke: 2.5, opacity: 0.35 });
      const before = poses[index < poses.length ? Math.max(step - 1, 0) : step];
      const pose = poses[step].map((value, k) => (k < 3 ? before[k] + (value - before[k]) * t : value));
      car(pen, memory.map, pose, data.scenery, { term, radars: i === 0 && !out, opacity: i ? 0.65 : 1 });
      const [x, y] = memory.map.place(pose);
      const place = { anchor: around([x, y], 5), home: [x, y - 20] };
      const style = { term, bold: true, size: narrow ? 11 : 14 };
      names.unshift({ key: i, text: out ? `× ${name}` : name, ...place, ...style });
      const row = narrow ? [4, height + (i + 0.5 - data.cars.length) * ROW] : [width - 215, 110 + i * 56];
      pen.text(...row, name, { term, bold: true, size: 17, anchor: "start" });
      const score = `${laps[step]} laps${out ? ", crashed" : ""}`;
      pen.text(row[0] + (narrow ? 120 : 0), row[1] + (narrow ? 0 : 22), score, { size: 16, anchor: "start" });
    }
    drawLabels(pen, memory.roadside, names, memory.offsets);
  });
}

export const rows = ({ cars }) => [
  ["car", "step", "x", "y", "laps"],
  ...cars.flatMap(({ name, poses, laps }) =>
    poses.map(([x, y], step) => [name, step, x, y, Number(laps[step].replace("−", "-"))]),
  ),
];
