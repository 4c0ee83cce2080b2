// Where the agent is and has just been. Its own player says so, and the maps in the next one listen.

const LENGTH = 40;

export const trail = { spots: [], listeners: new Set() };

export function announce({ spots, starts }, index) {
  const start = starts?.findLast((each) => each <= index);
  trail.spots = spots?.slice(Math.max(start, index - LENGTH), index + 1) ?? [];
  for (const listener of trail.listeners) listener();
}
