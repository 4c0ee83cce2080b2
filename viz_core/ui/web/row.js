// Passes on what is done to a row of controls: `data-link` changes the link, `data-act` asks the server.

import { underline } from "./definitions.js";
import { act, change, changeOf, preview } from "./link.js";
import { bringToTop } from "./phone.js";
import { listenToTable, showTables } from "./table.js";
import { draw } from "./tree.js";

const changeWith = (node, values) => change(changeOf(node, values));

function hand(node, blob, file) {
  act(node.dataset.act, { body: blob.slice(0, Number(node.dataset.most) + 1), file });
}

function commit(node, { again = false } = {}) {
  // Leaving a pasted text must not hand it over once more, in place of a file given since.
  const isNew = again || node.hasAttribute("data-typing");
  node.removeAttribute("data-typing");
  const option = node.selectedOptions?.[0];
  if (node.type === "file") {
    for (const file of node.files) hand(node, file, file.name);
    node.value = ""; // so that the same file can be given again
    closeMenus();
    reveal(node);
  } else if (node.dataset.act) {
    if (isNew && node.value.trim()) hand(node, new Blob([node.value]));
  } else if (option?.dataset.link) changeWith(option);
  else if (node.dataset.link) {
    changeWith(node, { [node.name]: node.type === "checkbox" ? node.checked : node.value.trim() || null });
  }
  if (node.closest("[data-presenting]")) node.blur(); // a clicker's keys are for the player
}

function press({ target, detail }) {
  const button = target.closest("button");
  if (!button || (detail > 1 && "once" in button.dataset)) return;
  if (button.ariaExpanded) button.ariaExpanded = button.ariaExpanded === "false";
  else if (button.dataset.act) act(button.dataset.act);
  else if (button.dataset.link) changeWith(button);
  if (button.matches(".question + button")) button.closest(".stMain").scrollTo(0, 0);
  if (detail) button.blur(); // after a click, Space is for the player
  reveal(button);
}

// On a phone the controls fill the screen, and what they set going would be out of sight.
function reveal(control) {
  if (!control.closest("[data-reveal]")) return;
  const result = document.querySelector(".st-key-steering, .st-key-verdict");
  if (innerWidth <= 800 || result.getBoundingClientRect().top < 0) result.scrollIntoView();
}

function submit(event) {
  event.preventDefault();
  const fields = new FormData(event.target);
  const values = [...fields.keys()].map((name) => [name, fields.getAll(name).join(".").trim()]);
  changeWith(event.target, Object.fromEntries(values));
  event.target.reset();
  document.activeElement.blur();
  closeMenus();
}

function closeMenus(except) {
  for (const opener of document.querySelectorAll(".menu > [aria-expanded=true]")) {
    if (!opener.parentNode.contains(except ?? null)) opener.ariaExpanded = false;
  }
}

addEventListener("pointerdown", ({ target }) => closeMenus(target));
addEventListener("keydown", ({ key }) => key === "Escape" && closeMenus());

function listen(root) {
  let held = false; // a key that repeats is one change, made when it is let go
  root.onclick = press;
  root.onsubmit = submit;
  root.onchange = ({ target }) => held || target.form || commit(target);
  root.oninput = ({ target, inputType }) => {
    target.setAttribute("data-typing", "");
    if (target.type === "range") {
      target.nextSibling.textContent = target.value;
      preview(changeOf(target, { [target.name]: target.value }));
    }
    if (inputType === "insertFromPaste" && target.dataset.act) commit(target);
  };
  root.onkeydown = ({ target, key, repeat, ctrlKey, metaKey }) => {
    held = repeat && key.startsWith("Arrow") && target.matches("[type=range], [type=number]");
    if (key === "Enter" && (ctrlKey || metaKey) && target.dataset.act) commit(target, { again: true });
  };
  const letGo = ({ target }) => {
    if (held) commit(target);
    held = false;
  };
  root.onkeyup = letGo;
  root.addEventListener("focusout", letGo);
  // A drag that ends where it began makes no change event, but the link may hold a value between notches.
  root.onpointerup = ({ target }) =>
    target.type === "range" && setTimeout(() => target.hasAttribute("data-typing") && commit(target));
  root.addEventListener("focusout", ({ target }) => target.removeAttribute("data-typing"));
}

export function addRow(parent) {
  const root = parent.appendChild(Object.assign(document.createElement("div"), { className: "lens-row" }));
  listen(root);
  listenToTable(root);
  return root;
}

export function showRow(root, nodes, { presenting }) {
  document.documentElement.toggleAttribute("data-presenting", presenting);
  const focused = document.activeElement;
  const stop = () => root.querySelector(".tour b")?.textContent;
  const before = stop();
  draw(root, nodes);
  if (stop() && stop() !== before) bringToTop(root);
  // The keyboard goes on from Start to Pause, and back.
  if (focused.disabled) focused.parentNode?.querySelector("button:enabled")?.focus();
  showTables(root);
  underline(root);
}
