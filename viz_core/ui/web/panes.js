// The two panes under the picture: the formula with this step's numbers, and the source.

export class Panes {
  constructor(host) {
    this.host = host;
    this.formula = host.querySelector(".lens-formula");
    this.code = host.querySelector(".lens-code");
    // Larger type or a narrower pane moves the lines.
    new ResizeObserver(() => this.scrollToLine()).observe(this.code);
  }

  // The markup comes from the lessons' own templates and source; values only ever go in as text.
  load({ formulas, listing }) {
    this.formulas = formulas;
    this.host.hidden = !listing && !Object.keys(formulas).length;
    this.code.hidden = !listing;
    if (listing !== this.listing) this.code.innerHTML = listing;
    this.listing = listing;
  }

  show(frame) {
    const template = this.formulas[frame.formula] ?? "";
    if (template !== this.template) this.formula.innerHTML = template;
    this.template = template;
    for (const slot of this.formula.querySelectorAll("[data-slot]")) {
      const text = frame.values[slot.dataset.slot] ?? "";
      if (slot.textContent !== text) slot.textContent = text;
    }
    const line = this.code.children[frame.line];
    if (line === this.line) return;
    this.line?.removeAttribute("aria-current");
    this.line = line;
    line?.setAttribute("aria-current", "step");
    this.scrollToLine();
  }

  // Two lines of context go above the lit one, unless they would push it out of sight.
  scrollToLine() {
    const { line, code } = this;
    if (!line) return;
    const context = line.previousSibling?.previousSibling ?? code.firstChild;
    code.scrollTop = Math.max(context.offsetTop, line.offsetTop + line.offsetHeight - code.clientHeight);
  }
}
