// An agent for steps that are only a table: it walks past their rewards and meets their endings.

import { clamp } from "../pen.js";

// It stands on `ground`, about `size` tall. `facing` is 1 or −1, and `stride` goes from 0 to 1 in a step.
export function walker(pen, x, ground, size, { facing = 1, stride = 1 } = {}) {
  const term = "accent";
  const radius = size * 0.36;
  const y = ground - size + radius;
  const spread = radius * 0.5 * Math.cos(Math.PI * 2 * stride);
  for (const side of [-1, 1]) {
    const foot = x + side * spread;
    const leg = [
      [x + side * radius * 0.3, y],
      [foot, ground - 1],
      [foot + facing * radius * 0.3, ground - 1],
    ];
    pen.line(leg, { term, stroke: size * 0.08 });
  }
  pen.circle(x, y, radius, { term, fill: 1 });
  for (const across of [0.02, 0.55]) {
    pen.circle(x + facing * radius * across, y - radius * 0.15, radius * 0.17, { paper: true });
  }
}

// A reward, as a `share` of the largest, from −1 to 1. A gain is solid and a loss is hollow.
export function coin(pen, x, y, share, { room = 8, opacity } = {}) {
  if (!share) return;
  const radius = Math.min(room, 3 + 5 * Math.sqrt(Math.abs(share)));
  const style = { term: "reward", stroke: clamp(radius / 3, 0.5, 1.5), opacity };
  pen.circle(x, y, radius, { ...style, fill: share > 0 ? 0.45 : 0 });
  const arm = radius * 0.45;
  if (radius > 3)
    pen.path(`M${x - arm} ${y}h${2 * arm}${share > 0 ? `M${x} ${y - arm}v${2 * arm}` : ""}`, style);
}

export function shares(rewards) {
  const largest = Math.max(...rewards.map(Math.abs)) || 1;
  return rewards.map((reward) => reward / largest);
}

// A flag where the episode terminated, and a clock at a time limit.
export function signpost(pen, x, ground, size, terminated) {
  const top = ground - size;
  pen.segment(x, ground, x, top, { stroke: 1.8 });
  if (terminated) return pen.path(`M${x} ${top}l-13 5l13 5Z`, { fill: 1, stroke: 1 });
  pen.circle(x, top + 6, 7, { paper: true, stroke: 1.6 });
  pen.path(`M${x} ${top + 2}v4h3.5`, { stroke: 1.4 });
}
