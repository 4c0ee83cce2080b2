// The address is the state, and this file alone writes it. A lesson on screen is told directly,
// and Streamlit as if by Back.

import { showDialog, showNotice } from "./notices.js";

export const HOME = new URL("../../", import.meta.url);
const EMBEDDING = ["embed", "embed_options"];
const LEFT_BEHIND = ["step", "question", "guess", "tour"];

// Streamlit would otherwise write the address of each late answer.
const push = history.pushState.bind(history);
history.pushState = () => {};

// A browser may forbid storage, as in a frame. Things are then kept until the page is left.
const unstored = new Map();
export function stored(name, value, storage = "localStorage") {
  const key = `lens ${HOME.pathname} ${name}`;
  if (value !== undefined) unstored.set(key, value);
  try {
    if (value !== undefined) window[storage].setItem(key, JSON.stringify(value));
    return JSON.parse(window[storage].getItem(key));
  } catch {
    return unstored.get(key);
  }
}

export const pageOf = ({ pathname }) => pathname.slice(HOME.pathname.length).replace(/\/$/, "");

// The present address, after a change as ui/link.py describes it.
export function address({ keep = null, set = {} } = {}) {
  const url = new URL(location.pathname + location.search, location.origin);
  for (const name of [...url.searchParams.keys()]) {
    if (keep && ![...keep, ...EMBEDDING].includes(name)) url.searchParams.delete(name);
  }
  for (const [name, value] of Object.entries(set)) {
    if (value === null) url.searchParams.delete(name);
    else url.searchParams.set(name, value);
  }
  return url;
}

// The change that a control declares, with the values that it now has.
export function changeOf(node, values = {}) {
  const { keep, set } = JSON.parse(node.dataset.link);
  return { keep, set: { ...set, ...values } };
}

let moved = false;
let unanswered = false;
let pending = 0;
let turn = Promise.resolve();
// Counts each use of Back, Forward or a link, after which the clicks before it are void.
let departures = 0;
// The file on its way to the server. Asking for something else in its place calls it off.
let upload;

const showWaiting = () => document.documentElement.toggleAttribute("data-waiting", unanswered || pending > 0);

export function isCurrent({ page, params }) {
  const here = Object.fromEntries(new URLSearchParams(location.search));
  for (const name of EMBEDDING) delete here[name];
  const names = Object.keys({ ...here, ...params });
  return !moved || (page === pageOf(location) && names.every((name) => here[name] === params[name]));
}

// The lesson on screen, if there is one. It follows the link with no rerun.
let lesson;
export function showLesson(shown) {
  lesson = shown;
  return () => {
    if (lesson === shown) lesson = undefined;
  };
}
const lessonIsOpen = () => lesson?.page === pageOf(location);

export function waiting() {
  unanswered = true;
  showWaiting();
}

export function answered() {
  unanswered = false;
  showWaiting();
  remember();
}

function remember() {
  const set = Object.fromEntries(LEFT_BEHIND.map((name) => [name, null]));
  stored(`page ${pageOf(location)}`, address({ set }).search, "sessionStorage");
}

function go(url) {
  const viewOf = ({ searchParams }) => searchParams.get("view");
  const sameView = pageOf(url) === pageOf(location) && viewOf(url) === viewOf(address());
  // Streamlit takes an address with a #part for a jump within the page, and would not answer.
  if (url.href !== address().href || location.hash) push({}, "", url);
  if (sameView && lessonIsOpen()) arrive();
  else dispatchEvent(new PopStateEvent("popstate"));
}

function arrive() {
  moved = true;
  waiting();
  showNotice(null);
  remember();
  if (lesson) lesson.root.inert = !lessonIsOpen();
  if (lessonIsOpen()) lesson.want();
}

function depart() {
  departures += 1;
  upload?.abort("was not sent, because you left the page first.");
}

addEventListener("popstate", ({ isTrusted }) => {
  if (isTrusted) depart();
  arrive();
});

// Changes and actions take effect in the order of the clicks.
function inTurn(task) {
  const before = departures;
  const stillWanted = () => departures === before;
  const count = (by) => {
    pending += by;
    showWaiting();
  };
  count(1);
  turn = turn
    .then(() => stillWanted() && task(stillWanted))
    .catch(reportError)
    .then(() => count(-1));
}

// `wanted` is a change, or a function that finds one out when its turn comes.
export function change(wanted) {
  if (wanted.keep) upload?.abort("");
  inTurn(async (stillWanted) => {
    const found = wanted instanceof Function ? await wanted() : wanted;
    if (stillWanted()) go(address(found));
  });
}

// Shows what a change would do, while its control is still held.
export function preview(wanted) {
  if (lessonIsOpen()) lesson.want({ wanted, held: true });
}

// The server names each new visitor. From their first action on, the browser insists on that name.
export const visitor = {
  meet(name, tell) {
    const own = stored("visitor");
    if (own && own !== name) tell("visitor", own);
    this.name = own ?? name;
  },
};

export function act(name, { body, file = "", params } = {}) {
  const request = new AbortController();
  if (body instanceof Blob) {
    upload?.abort("");
    upload = request;
  }
  inTurn(async (stillWanted) => {
    if (file) showNotice(`Sending ${file}…`, "status");
    const own = stored("visitor") ?? stored("visitor", visitor.name);
    const headers = { "X-Lens-Visitor": own, "X-Lens-File": encodeURIComponent(file) };
    const url = new URL(`lens-act/${name}?${params ?? address().searchParams}`, HOME);
    try {
      const reply = await (
        await fetch(url, { method: "POST", headers, body, signal: request.signal })
      ).json();
      if (!stillWanted()) return;
      if (reply.link) go(address(reply.link));
      if (reply.dialog) showDialog(reply.dialog);
      showNotice(reply.problem);
    } catch {
      const cause = request.signal.reason ?? "did not reach the server. Try again.";
      showNotice(cause && `${file || "That"} ${cause}`);
    }
  });
}

// A link to another page brings back what that page last showed, unless it says otherwise.
function follow(event) {
  const anchor = event.target.closest("a[href]:not([download]), [data-testid=stLogoLink]");
  if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const url = new URL(anchor.href ?? HOME);
  if (!url.href.startsWith(HOME.href.slice(0, -1)) || url.hash) return;
  event.preventDefault();
  event.stopPropagation();
  for (const name of EMBEDDING) url.searchParams.delete(name);
  const page = pageOf(url);
  if (!url.search && page !== pageOf(location))
    url.search = stored(`page ${page}`, undefined, "sessionStorage") ?? "";
  for (const [name, value] of address({ keep: [] }).searchParams) url.searchParams.set(name, value);
  depart();
  go(url);
  // On a phone the pages are in a drawer, which would stay over the one that was picked.
  anchor
    .closest("[data-testid=stSidebar]")
    ?.querySelector("[data-testid=stSidebarCollapseButton] button")
    ?.click();
  document.querySelector(".stMain").scrollTo(0, 0);
}

addEventListener("click", follow, true);
