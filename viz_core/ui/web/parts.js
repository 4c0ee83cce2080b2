// What the app can mount: a row of controls, or a figure in the player.

import { act, address, answered, isCurrent, visitor } from "./link.js";
import { Player } from "./player.js";
import { listen } from "./row.js";
import { listenToTable, showTables } from "./table.js";
import { draw } from "./tree.js";

export { styled } from "./theme.js";

let shared = {};

export function row(parent, tell) {
  const root = parent.appendChild(Object.assign(document.createElement("div"), { className: "lens-row" }));
  listen(root);
  listenToTable(root);
  return {
    show(header) {
      // The answer to an earlier link would undo what has been asked for since.
      if (!isCurrent(header)) return;
      root.toggleAttribute("data-presenting", header.params.present === "1");
      const focused = document.activeElement;
      draw(root, header.nodes);
      // The keyboard goes on from Start to Pause, and back.
      if (focused.disabled) focused.parentNode?.querySelector("button:enabled")?.focus();
      // While a slow view is made, the rows of the view before it are still there.
      root.view = header.params.view;
      for (const each of document.querySelectorAll(".lens-row")) each.inert = each.view !== root.view;
      showTables(root);
      if (header.visitor) visitor.meet(header.visitor, tell);
      if (!header.last) return;
      shared = header.last.shared;
      answered();
    },
    dispose: () => root.remove(),
  };
}

export function figure(parent) {
  const send = (name, playhead) => {
    const params = address({ set: { ...shared, step: playhead < 0 ? null : playhead } }).searchParams;
    act(name, { params, body: location.origin + location.pathname });
  };
  const player = new Player(parent, { send, loadScene: (name) => import(`./scenes/${name}.js`) });
  return {
    show({ cue }, text) {
      player.root.toggleAttribute("data-outdated", !text);
      if (text) player.load(text, cue);
    },
    dispose: () => player.dispose(),
  };
}
