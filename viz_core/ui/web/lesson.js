// A lesson's controls round its player. It asks ui/figure_server.py what to show for each link.

import { address, answered, change, HOME, pageOf, showLesson, visitor, waiting } from "./link.js";
import { showNotice } from "./notices.js";
import { addRow, showRow } from "./row.js";
import { ask, hurry } from "./socket.js";
import { keepTable } from "./table.js";

const RETRY = 2000;
const UNREACHABLE = "The server did not answer. This page will keep trying.";

const add = (parent, className, tag = "div") =>
  parent.appendChild(Object.assign(document.createElement(tag), { className }));

function answerTo(url, edit = "", held = false) {
  const params = Object.fromEntries(url.searchParams);
  const question = { lesson: pageOf(url), params, edit, held, visitor: visitor.name };
  return ask(new URL("lens-figures", HOME), question);
}

export class Lesson {
  // `makePlayer(parent)` gives a player that knows how to share.
  constructor(parent, makePlayer) {
    this.root = add(parent, "lesson");
    const header = add(this.root, "lesson-header");
    const row = (name, within = this.root) => {
      this.rows[name] = addRow(within);
      this.rows[name].dataset.row = name;
    };
    this.rows = {};
    this.wishes = [];
    for (const name of ["title", "tools"]) row(name, header);
    for (const name of ["story", "controls", "messages"]) row(name);
    this.player = makePlayer(this.root);
    this.player.root.toggleAttribute("data-outdated", true);
    this.player.stage.handles.onMove = (edit) => this.want({ edit, held: true });
    this.player.stage.handles.onRelease = (edit) => (edit ? this.commit(edit) : this.want());
    for (const name of ["editor", "table-problem"]) row(name);
    this.progress = add(this.root, "lesson-progress", "label");
    this.progress.append("", document.createElement("progress"));
    this.progress.hidden = true;
    this.leave = showLesson(this);
  }

  open(page) {
    if (page === this.page) return;
    this.page = page;
    this.root.inert = false;
    this.want();
  }

  // Asks for the link, or for what it would be if the `held` control were let go now.
  // One request is in flight at a time, and only the newest wish of each kind waits for it.
  want({ wanted, edit, held = false } = {}) {
    if (!held) waiting();
    const kept = held ? this.wishes.filter((wish) => !wish.held) : [];
    this.wishes = [...kept, { url: address(wanted), from: address().href, edit, held }];
    if (!this.asking) this.work();
    else if (!held || !this.asking.held || !this.progress.hidden) hurry();
  }

  async work() {
    while (this.wishes.length) {
      const wish = this.wishes.shift();
      this.asking = wish;
      const answer = await answerTo(wish.url, wish.edit, wish.held).catch(() => this.pause(wish));
      if (answer && this.page === pageOf(wish.url)) await this.show(answer, wish).catch(reportError);
    }
    this.asking = null;
  }

  async pause(wish) {
    showNotice(UNREACHABLE);
    this.unreachable = true;
    await new Promise((done) => setTimeout(done, RETRY));
    this.repeat(wish);
  }

  repeat(wish) {
    if (this.page && !this.wishes.length) this.wishes.push(wish);
  }

  async show({ header, figure }, wish) {
    if (this.unreachable) showNotice(null);
    this.unreachable = false;
    // The answer to an earlier link would undo what has been asked for since.
    const isCurrent = () => wish.from === address().href;
    if (!isCurrent()) return;
    const { player } = this;
    // While a control is held, only the picture changes, so nothing moves under the hand.
    if (!wish.held) {
      for (const [name, nodes] of Object.entries(header.rows)) showRow(this.rows[name], nodes, header);
      player.stage.handles.notches = figure ? header.notches : null;
    }
    this.showProgress(header.waiting);
    player.root.toggleAttribute("data-outdated", !figure);
    if (header.waiting) this.repeat(wish);
    if (figure) await player.load(figure, wish.held ? player.cue : header.cue).catch(reportError);
    if (!header.waiting && isCurrent() && this.wishes.every(({ held }) => held)) answered();
  }

  showProgress(work) {
    this.progress.hidden = !work;
    this.progress.firstChild.data = work?.waiting ?? "";
    this.progress.lastChild.value = work?.progress ?? 0;
  }

  // Python works out the table that an edit leads to, and that goes into the link.
  commit(edit) {
    change(async () => {
      const answer = await answerTo(address(), edit).catch(() => null);
      const edited = answer?.header.edited;
      if (edited) keepTable(edited.set.data);
      return edited ?? {};
    });
  }

  dispose() {
    this.page = null;
    this.wishes = [];
    this.leave();
    this.player.dispose();
    this.root.remove();
  }
}
