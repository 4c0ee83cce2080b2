// Sends the keys to the environment on the server, and draws the poses that come back.

import { clamp } from "../pen.js";
import * as race from "./race.js";

const ACTIONS = { ArrowLeft: 0, ArrowRight: 1, ArrowUp: 3 };
const COAST = 2;
const PAD = `<button type="button" data-key="ArrowLeft" aria-label="Steer left">←</button>
  <button type="button" data-key="ArrowRight" aria-label="Steer right">→</button>
  <button type="button" data-key="ArrowUp" aria-label="Speed up">↑</button>
  <span role="status"></span>
  <button type="button" class="lens-again">Race again</button>`;

export const leastHeight = race.leastHeight;

// The cars wait on the line for the first key or touch.
function lineUp({ memory, data }) {
  if (memory.socket) Object.assign(memory.socket, { onclose: null, onmessage: null }).close();
  Object.assign(memory, { socket: null, index: 0, linedUp: data, view: structuredClone(data) });
  memory.pad.querySelector("[role=status]").textContent = "Hold ↑ to start the race.";
  memory.pad.querySelector(".lens-again").hidden = true;
}

function begin(stage) {
  const { memory, data } = stage;
  const status = memory.pad.querySelector("[role=status]");
  const socket = new WebSocket(
    new URL(`../../../lens-drive/${data.ticket}`, import.meta.url).href.replace("http", "ws"),
  );
  const { cars } = memory.view;
  memory.socket = socket;
  status.textContent = "";
  const send = () => socket.send(ACTIONS[Object.keys(ACTIONS).find((key) => memory.held.has(key))] ?? COAST);
  socket.onopen = send;
  socket.onclose = () => {
    memory.pad.querySelector(".lens-again").hidden = false;
    status.textContent ||= "The race was cut off. Reload the page to try again.";
  };
  socket.onmessage = ({ data: text }) => {
    const step = JSON.parse(text);
    cars.forEach((car, i) => {
      car.crashed = step.crashed[i];
      if (!step.poses[i]) return;
      car.poses.push(step.poses[i]);
      car.laps.push(step.laps[i]);
    });
    Object.assign(memory, { index: cars[0].poses.length - 1, arrived: performance.now() });
    status.textContent = step.result;
    if (!step.result) send();
    stage.redraw();
  };
}

function setUp(stage) {
  const { memory, host } = stage;
  memory.held = new Set();
  memory.pad = Object.assign(document.createElement("div"), {
    className: "lens-bar lens-pad",
    innerHTML: PAD,
  });
  host.after(memory.pad);
  memory.pad.querySelector(".lens-again").onclick = () => {
    lineUp(stage);
    stage.redraw();
  };
  memory.listening = new AbortController();
  const hold = (key, down) => {
    if (down) memory.held.add(key);
    else memory.held.delete(key);
    if (down && !memory.socket) begin(stage);
  };
  for (const type of ["keydown", "keyup"]) {
    const onKey = (event) => {
      if (!(event.key in ACTIONS) || event.altKey || event.metaKey) return;
      hold(event.key, type === "keydown");
      if (memory.socket?.readyState <= WebSocket.OPEN) event.preventDefault();
    };
    document.addEventListener(type, onKey, { signal: memory.listening.signal });
  }
  for (const button of memory.pad.querySelectorAll("[data-key]")) {
    button.onpointerdown = () => hold(button.dataset.key, true);
    button.onpointerup = button.onpointerleave = () => hold(button.dataset.key, false);
  }
}

export function draw(stage) {
  const { memory, data } = stage;
  if (!memory.pad) setUp(stage);
  if (memory.linedUp !== data) lineUp(stage);
  const t = clamp((performance.now() - (memory.arrived ?? -Infinity)) / (1000 * data.seconds), 0, 1);
  race.draw({ ...stage, data: memory.view, index: memory.index, t });
  cancelAnimationFrame(memory.request);
  if (t < 1) memory.request = requestAnimationFrame(stage.redraw);
}

export function dispose({ socket, pad, listening, request }) {
  socket?.close();
  pad?.remove();
  listening?.abort();
  cancelAnimationFrame(request);
}

export const rows = (_data, _frame, { view }) => race.rows(view);
