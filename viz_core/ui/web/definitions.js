// Shows what a term or a symbol means, wherever it stands. lessons/glossary.py says how to find them.

import { pageOf } from "./link.js";
import { showDialog } from "./notices.js";
import { draw } from "./tree.js";

const PROSE =
  ".lens-caption, .question, .answer, .tour p, .conclusion, label > span:not(.explained), .loop section p";
const LABELS = ".lens-stage text, .lens-formula :is(mi, mo, mtext), .lens-row label > span";
const DELAY = 350;

let glossary = { terms: [], places: {}, pattern: /$^/g };
fetch(new URL("glossary.json", import.meta.url))
  .then((response) => response.json())
  .then((loaded) => {
    glossary = { ...loaded, pattern: new RegExp(loaded.pattern, "g") };
    underline(document);
  })
  .catch(() => {}); // the lessons work without it

function lookUp(spelling) {
  const lesson = pageOf(location);
  const view = document.querySelector("[role=tab][aria-selected=true]")?.dataset.view;
  const place = [`${lesson}/${view}`, lesson, ""].find((each) => spelling in (glossary.places[each] ?? {}));
  return glossary.terms[glossary.places[place]?.[spelling]];
}

const termsIn = (text) => [...new Set(text.match(glossary.pattern)?.map(lookUp))].filter(Boolean);

// A subscript is a word of its own, unless it makes one symbol with its letter.
function textOf(label) {
  const whole = label.closest("msub, msup")?.textContent;
  if (whole && lookUp(whole)) return whole;
  // A formula's words are joined by no-break spaces.
  return [...label.childNodes].map((node) => node.textContent.replaceAll("\u00a0", " ")).join(" ");
}

const entry = ([title, means]) => ["p", {}, ["b", {}, title], ` ${means}`];

// Marks each term where it first stands in a sentence of prose.
export function underline(root) {
  for (const prose of root.querySelectorAll(PROSE)) {
    if (prose.querySelector("dfn")) continue;
    const seen = new Set([undefined]);
    for (let rest of [...prose.childNodes].filter((node) => node instanceof Text)) {
      let passed = 0;
      for (const { 0: spelling, index } of rest.data.matchAll(glossary.pattern)) {
        if (seen.has(lookUp(spelling))) continue;
        seen.add(lookUp(spelling));
        const word = rest.splitText(index - passed);
        rest = word.splitText(spelling.length);
        passed = index + spelling.length;
        prose.insertBefore(document.createElement("dfn"), word).append(word);
      }
    }
  }
}

const tip = Object.assign(document.createElement("div"), { className: "lens-definition", role: "tooltip" });
let timer;

function hide() {
  clearTimeout(timer);
  tip.remove();
}

function explain(target) {
  const label = target.closest?.(`dfn, ${LABELS}`);
  if (!label?.isConnected) return;
  const help = label.closest("[data-help]")?.dataset.help;
  const terms = termsIn(textOf(label)).slice(0, help ? 2 : 3);
  if (!help && !terms.length) return;
  draw(tip, [...(help ? [["p", {}, help]] : []), ...terms.map(entry)]);
  document.querySelector(".stApp").append(tip);
  const word = label.getBoundingClientRect();
  const { width, height } = tip.getBoundingClientRect();
  const left = Math.min(word.left + (Math.min(word.width, 80) - width) / 2, innerWidth - width - 8);
  const top = word.top > height + 16 ? word.top - height - 8 : word.bottom + 8;
  Object.assign(tip.style, { left: `${Math.max(left, 8)}px`, top: `${top}px` });
}

// For the keyboard, and for whoever would rather read them all.
function listAll() {
  const shown = [...document.querySelectorAll(`${PROSE}, ${LABELS}`)].filter(
    (node) => node.getClientRects().length,
  );
  const terms = new Set(
    shown.flatMap((node) => termsIn(node.matches(PROSE) ? node.textContent : textOf(node))),
  );
  showDialog([
    ["h2", {}, "Terms on screen"],
    ["form", { method: "dialog" }, ["button", {}, "Close"]],
    ["div", { class: "lens-terms" }, ...glossary.terms.filter((term) => terms.has(term)).map(entry)],
  ]);
}

// A lecturer points at things all the time, so while presenting it takes a click, as with a finger.
let hovers = true;
addEventListener("pointerover", ({ target, pointerType, buttons }) => {
  hide();
  hovers = pointerType !== "touch" && !target.closest?.("[data-presenting]");
  if (hovers && !buttons) timer = setTimeout(explain, DELAY, target);
});
addEventListener("click", ({ target }) => {
  if (target.closest("[data-terms]")) listAll();
  else if (!hovers || target.matches("dfn")) explain(target);
});
for (const type of ["pointerdown", "keydown", "scroll", "popstate"]) addEventListener(type, hide, true);
