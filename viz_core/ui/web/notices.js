// An action's answer, shown over the page: a problem, or a dialog.

import { draw } from "./tree.js";

function float(tag, className) {
  document.querySelector(`.${className}`)?.remove();
  return document
    .querySelector(".stApp")
    .appendChild(Object.assign(document.createElement(tag), { className }));
}

// An "alert" reports a problem, and a "status" something that is under way.
export function showNotice(text, role = "alert") {
  const box = float("p", "lens-notice");
  if (!text) return box.remove();
  box.setAttribute("role", role);
  box.textContent = text;
  box.onclick = () => box.remove();
}

export function showDialog(nodes) {
  const dialog = float("dialog", "lens-dialog");
  draw(dialog, nodes);
  dialog.setAttribute("aria-label", dialog.firstChild.textContent);
  dialog.onclose = () => dialog.remove();
  dialog.onclick = ({ target }) => {
    if (!target.matches("[data-copy]")) return;
    // The clipboard's newer interface needs https, which a classroom's server rarely has.
    getSelection().selectAllChildren(target.previousSibling);
    if (document.execCommand("copy")) target.textContent = "Copied";
  };
  dialog.showModal();
}
