// The pond's water, plants and animals. Each is drawn about a point, at a scale of `k`.

const WATER = "faint:value";
const LEAF = "faint:frog";
const STRIPES = "faint:reward";

export const oval = (x, y, rx, ry) =>
  `M${x - rx} ${y}a${rx} ${ry} 0 1 0 ${2 * rx} 0a${rx} ${ry} 0 1 0 ${-2 * rx} 0`;

// The far bank, with its reeds, is on the right.
export function water(pen, width, height) {
  pen.rect(0, 0, width, height, { term: WATER, fill: 0.09, round: 16 });
  const shore = `M${width - 16} 0q-10 ${height / 4} 0 ${height / 2}t0 ${height / 2}`;
  pen.path(`${shore}q16 0 16 -16V16q0 -16 -16 -16`, { term: LEAF, fill: 0.22 });
  for (const share of [0.26, 0.58, 0.93]) {
    const [x, y] = [width - 9, height * share];
    pen.path(`M${x} ${y}v-20M${x} ${y}q-1 -9 -6 -14M${x} ${y}q1 -7 5 -11`, { term: LEAF, stroke: 1.4 });
    pen.segment(x, y - 18, x, y - 25, { term: STRIPES, stroke: 3.6 });
  }
}

export function lilyPad(pen, [x, y], k) {
  const [rx, ry] = [24 * k, 11.5 * k];
  const notch = `M${x - 0.87 * rx} ${y + 0.5 * ry}L${x - 0.68 * rx} ${y + 0.2 * ry}L${x - 0.7 * rx} ${y + 0.71 * ry}`;
  const leaf = `${notch}A${rx} ${ry} 0 1 0 ${x - 0.87 * rx} ${y + 0.5 * ry}Z`;
  pen.path(oval(x, y + 2 * k, rx + 4 * k, ry + 2 * k), { term: WATER, fill: 0.12 });
  pen.path(leaf, { term: LEAF, paper: true });
  pen.path(leaf, { term: LEAF, fill: 0.3 });
}

// Flies hover in rows of six.
export function flies(pen, [x, y], count, k) {
  let [wings, bodies] = ["", ""];
  for (let i = 0; i < count; i++) {
    const row = Math.floor(i / 6);
    const across = Math.min(count - 6 * row, 6);
    const [fx, fy] = [x + ((i % 6) - (across - 1) / 2) * 10.5 * k, y - (15 + 3 * (i % 2) + 10 * row) * k];
    for (const side of [-1, 1]) wings += oval(fx + side * 2.5 * k, fy - 2.2 * k, 2.4 * k, 1.7 * k);
    bodies += oval(fx, fy, 2 * k, 2.5 * k);
  }
  pen.path(wings, { term: WATER, fill: 0.55 });
  pen.path(bodies, { fill: 1 });
}

export function wasp(pen, [x, y], k) {
  const at = (dx, dy) => [x + dx * k, y + (dy - 16) * k];
  pen.path(oval(...at(-2, -5), 3 * k, 3.5 * k) + oval(...at(3, -5), 3 * k, 3.5 * k), {
    term: WATER,
    fill: 0.5,
  });
  pen.path(oval(...at(0, 0), 7.5 * k, 4.2 * k), { term: "faint:wasp", fill: 1 });
  const stripes = [-2, 2.5].map((dx) => `M${at(dx, -3.3)}L${at(dx, 3.3)}`).join("");
  pen.path(`${stripes}M${at(7.5, 0)}L${at(11, 0.5)}`, { term: "faint:pupil", stroke: 1.8 * k });
  pen.circle(...at(-8, 0), 2.8 * k, { term: "muted", fill: 1 });
}

// It sits with its feet at the point, and stretches its legs as `leap` goes from 0 to 1.
export function frog(pen, [x, y], k, { leap = 0, glum = false } = {}) {
  const at = (dx, dy) => [x + dx * k, y + dy * k];
  const pair = (dx, dy, rx, ry) => [-dx, dx].map((side) => oval(...at(side, dy), rx * k, ry * k)).join("");
  const skin = { term: "faint:frog", fill: 1 };
  pen.path(pair(11 - 3 * leap, -5 + 6 * leap, 5.5 - 2 * leap, 5 + 3 * leap), skin);
  pen.path(pair(13 - 4 * leap, 9 * leap - 0.5, 5.5, 1.9), skin);
  pen.path(oval(...at(0, -10), 12.5 * k, 10 * k) + pair(6.5, -20, 5, 5), skin);
  pen.path(oval(...at(0, -4.5), 6.5 * k, 4 * k), { term: "faint:eye", fill: 0.55 });
  pen.path(pair(6.5, -20.3, 3.4, 3.4), { term: "faint:eye", fill: 1 });
  const pupils = [-5.6, 7.4].map((dx) => oval(...at(dx, -20.3), 1.8 * k, 1.8 * k)).join("");
  pen.path(pupils, { term: "faint:pupil", fill: 1 });
  const mouth = glum
    ? `M${at(-4, -11)}Q${at(0, -15)} ${at(4, -11)}`
    : `M${at(-6, -13.5)}Q${at(0, -8.5)} ${at(6, -13.5)}`;
  pen.path(mouth, { term: "faint:pupil", stroke: 1.2 * k });
}
