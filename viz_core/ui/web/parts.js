// What the app can mount: a whole lesson, a row of controls, a figure in the player, or the home page's loop.

import { underline } from "./definitions.js";
import { Lesson } from "./lesson.js";
import { act, address, answered, isCurrent, visitor } from "./link.js";
import { Player } from "./player.js";
import { addRow, showRow } from "./row.js";

export { styled } from "./theme.js";

// What Share changes in the link.
let shared = {};

function makePlayer(parent) {
  const send = (name, playhead) => {
    const params = address({ set: { ...shared, step: playhead < 0 ? null : playhead } }).searchParams;
    act(name, { params, body: location.origin + location.pathname });
  };
  const loadScene = (name) => import(`./scenes/${name}.js`);
  return new Player(parent, { send, loadScene, onCaption: underline });
}

export function lesson(parent, tell) {
  const shown = new Lesson(parent, makePlayer);
  return {
    show(header) {
      shared = {};
      visitor.meet(header.visitor, tell);
      shown.open(header.page);
    },
    dispose: () => shown.dispose(),
  };
}

export function row(parent, tell) {
  const root = addRow(parent);
  return {
    show(header) {
      // The answer to an earlier link would undo what has been asked for since.
      if (!isCurrent(header)) return;
      showRow(root, header.nodes, header);
      // While a slow view is made, the rows of the view before it are still there.
      root.view = header.params.view;
      for (const each of document.querySelectorAll(".lens-row:not([data-row])"))
        each.inert = each.view !== root.view;
      if (header.visitor) visitor.meet(header.visitor, tell);
      if (!header.last) return;
      shared = header.last.shared;
      answered();
    },
    dispose: () => root.remove(),
  };
}

export function figure(parent) {
  const player = makePlayer(parent);
  return { show: ({ cue }, text) => player.load(text, cue), dispose: () => player.dispose() };
}

// Only the home page loads this one.
export function loop(parent) {
  const made = import("./loop.js").then(({ Loop }) => new Loop(parent));
  return {
    show: ({ nodes }, still) => made.then((shown) => shown.open(nodes, still)),
    dispose: () => made.then((shown) => shown.dispose()),
  };
}
