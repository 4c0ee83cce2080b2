// One still picture of a task.

export const leastHeight = () => 90;

export function draw({ pen, world, data, width, height }) {
  pen.layer("world", null, () => world.draw(pen, [0, 0, width, height], data.pose, data.scenery));
}
