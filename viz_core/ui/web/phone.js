// On a phone the controls fill the screen, and what they set going would be out of sight.

const narrow = matchMedia("(max-width: 800px)");

// Puts `node` just below the top bar. Unlike scrollIntoView, it leaves a page that embeds us alone.
export function bringToTop(node, { unlessPassed = false } = {}) {
  if (!narrow.matches) return;
  const below = node.getBoundingClientRect().top - 48;
  if (below > 0 || !unlessPassed) node.closest(".stMain")?.scrollBy(0, below);
}
