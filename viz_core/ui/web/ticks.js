// Where an axis has its ticks, and what they say.

import { spelled } from "./pen.js";

function tickText(value, inThousands) {
  const size = Math.abs(value);
  const big = size >= 1e6 ? [1e6, "M"] : inThousands && value ? [1e3, "k"] : [1, ""];
  const power = Math.floor(Math.log10(size) + 1e-9);
  const [scale, suffix] = size >= 1e9 ? [10 ** power, `e${power}`] : big;
  return spelled(value / scale) + suffix;
}

// Under two decades may hold only one power of ten, so 2 and 5 get ticks too, or else even steps do.
function closeTicks(from, to, count) {
  const marks = [0, 1, 2].flatMap((decade) => {
    const power = Math.floor(from) + decade;
    return [1, 2, 5].map((digit) => {
      const value = digit * 10 ** power;
      return [value, Math.abs(power) > 3 ? `${digit}e${spelled(power)}` : tickText(value, power === 3)];
    });
  });
  const inside = marks.filter(([value]) => value >= 10 ** from && value <= 10 ** to);
  return inside.length > 1 ? inside : ticks({}, 10 ** from, 10 ** to, count).filter(([value]) => value > 0);
}

export function ticks(axis, from, to, count) {
  if (axis.ticks) return axis.ticks;
  if (axis.log && to - from < 2) return closeTicks(from, to, count);
  const rough = (to - from) / Math.max(count, 2);
  const unit = 10 ** Math.floor(Math.log10(rough));
  let step = unit * [1, 2, 5, 10].find((size) => size * unit >= rough * 0.75);
  if (axis.log || axis.whole) step = Math.max(1, step);
  const marks = [];
  for (let i = Math.ceil(from / step - 1e-6); i * step <= to + step * 1e-6 && marks.length < 30; i++) {
    const value = axis.log ? 10 ** (i * step) : i * step;
    const far = axis.log && Math.abs(i * step) > 3;
    const inThousands = (axis.log ? value : step) >= 1000;
    marks.push([value, far ? `10^{${spelled(i * step)}}` : tickText(value, inThousands)]);
  }
  // One tick alone gives no scale.
  return marks.length < 2 && count < 4 ? ticks(axis, from, to, 4) : marks;
}

// Leaves out each tick whose text would touch that of an earlier one. `room(text)` is what it takes up.
export function uncrowded(marks, position, room) {
  const kept = [];
  for (const [value, text] of marks) {
    const touches = ([other, its]) =>
      Math.abs(position(value) - position(other)) < (room(text) + room(its)) / 2;
    if (!kept.some(touches)) kept.push([value, text]);
  }
  return kept;
}
