// The two panes under the picture: the formula with this step's numbers, and the source.

const ROUNDING = 1.5; // Offsets come in whole pixels.
const bottomOf = (node) => node.offsetTop + node.offsetHeight;
const introduces = (statement) => statement?.hasAttribute("data-introduces");

export class Panes {
  constructor(host) {
    this.host = host;
    this.formula = host.querySelector(".lens-formula");
    this.code = host.querySelector(".lens-code");
    // Larger type, a narrower pane or a font that arrives late moves the lines.
    this.resizes = new ResizeObserver(() => this.scrollToLit());
    this.code.onscroll = () => this.hideCutStatements();
  }

  // The markup comes from the lessons' own templates and source; values only ever go in as text.
  load({ formulas, listing }) {
    this.formulas = formulas;
    this.host.hidden = !listing && !Object.keys(formulas).length;
    this.code.hidden = !listing;
    if (listing === this.listing) return;
    this.listing = listing;
    this.code.innerHTML = listing;
    this.lines = this.code.querySelectorAll("div");
    this.resizes.disconnect();
    for (const node of [this.code, ...this.code.children]) this.resizes.observe(node);
  }

  show(frame) {
    const template = this.formulas[frame.formula] ?? "";
    if (template !== this.template) this.formula.innerHTML = template;
    this.template = template;
    for (const slot of this.formula.querySelectorAll("[data-slot]")) {
      const text = frame.values[slot.dataset.slot] ?? "";
      if (slot.textContent !== text) slot.textContent = text;
    }
    const lit = this.lines[frame.line]?.parentNode;
    if (lit === this.lit) return;
    this.lit?.removeAttribute("aria-current");
    this.lit = lit;
    lit?.setAttribute("aria-current", "step");
    this.scrollToLit();
  }

  // Two statements and their header go above the lit one, as far as they leave room for it and
  // for what it introduces.
  scrollToLit() {
    const { lit, code } = this;
    if (lit) {
      let last = lit;
      while (introduces(last)) last = last.nextSibling;
      const fits = (first) => first && bottomOf(last) - first.offsetTop <= code.clientHeight + ROUNDING;
      const one = lit.previousSibling;
      const two = one?.previousSibling;
      const header = introduces(two?.previousSibling) && two.previousSibling;
      code.scrollTop = ([header, two, one].find(fits) ?? lit).offsetTop;
    }
    this.hideCutStatements();
  }

  // A statement shows whole or not at all, and a header shows only with some of its block.
  // One that is taller than the pane shows while it fills the pane.
  hideCutStatements() {
    const { scrollTop, clientHeight, children } = this.code;
    let nextIsCut = false;
    for (const statement of [...children].reverse()) {
      const above = statement.offsetTop - scrollTop;
      const below = scrollTop + clientHeight - bottomOf(statement);
      const whole = above >= -ROUNDING && below >= -ROUNDING;
      const fills = above <= ROUNDING && below <= ROUNDING;
      const stranded = nextIsCut && introduces(statement) && above > ROUNDING && statement !== this.lit;
      nextIsCut = statement.toggleAttribute("data-cut", stranded || !(whole || fills));
    }
  }
}
