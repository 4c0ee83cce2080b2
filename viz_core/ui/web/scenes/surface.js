// Plotly surfaces, updated in place so that the camera stays. Without WebGL, the same data as maps.

export const leastHeight = (_, width) => (width < 700 ? 560 : 340);

const ASPECT = 1.2;
const TITLES = 70;

let loading;

function loadPlotly() {
  loading ??= new Promise((resolve, reject) => {
    if (window.Plotly) return resolve();
    const script = Object.assign(document.createElement("script"), { onload: resolve, onerror: reject });
    script.src = new URL("../plotly.min.js", import.meta.url);
    document.head.append(script);
  });
  return loading;
}

function hasWebGl() {
  const context = document.createElement("canvas").getContext("webgl");
  context?.getExtension("WEBGL_lose_context")?.loseContext();
  return Boolean(context);
}

function arrange({ data, width, memory, host, zoom }) {
  const { color, fontFamily } = getComputedStyle(host);
  const stacked = width < 700;
  const layout = {
    margin: memory.webGl ? { l: 0, r: 0, t: 0, b: 0 } : { l: 60, r: 10, t: 10, b: 50 },
    width: host.clientWidth,
    height: host.clientHeight,
    font: { color, family: fontFamily, size: 13 * zoom },
    paper_bgcolor: "rgba(0,0,0,0)",
    annotations: [],
  };
  const maps = data.figure.data.map((trace, i) => {
    const suffix = i ? i + 1 : "";
    const half = [i * 0.54, i * 0.54 + 0.46];
    const domain = stacked ? { x: [0, 1], y: [0.54 - half[0], 0.96 - half[0]] } : { x: half, y: [0, 0.94] };
    // Plotly scales a scene by its height, so a tall one pushes the axis titles out at the sides.
    const tallest = ((domain.x[1] - domain.x[0]) * layout.width - TITLES * zoom) / ASPECT;
    if (memory.webGl) domain.y[0] = Math.max(domain.y[0], domain.y[1] - tallest / layout.height);
    const scene = structuredClone(data.figure.layout[`scene${suffix}`]);
    const title = {
      x: (domain.x[0] + domain.x[1]) / 2,
      y: domain.y[1],
      xanchor: "center",
      yanchor: "bottom",
    };
    layout.annotations.push({
      ...title,
      xref: "paper",
      yref: "paper",
      showarrow: false,
      text: `<b>${trace.name}</b>`,
    });
    if (!memory.webGl) {
      scene.xaxis.title.standoff = 2; // clear of the map below
      layout[`xaxis${suffix}`] = { title: scene.xaxis.title, domain: domain.x, anchor: `y${suffix}` };
      layout[`yaxis${suffix}`] = { title: scene.yaxis.title, domain: domain.y, anchor: `x${suffix}` };
      return { ...trace, xaxis: `x${suffix}`, yaxis: `y${suffix}` };
    }
    for (const axis of ["xaxis", "yaxis", "zaxis"]) {
      Object.assign(scene[axis], { gridcolor: "rgb(140,143,160)", zerolinecolor: color, spikecolor: color });
    }
    if (stacked) scene.yaxis.nticks = 3; // this axis runs into the screen, and is short there
    const shown = memory.plot._fullLayout?.[`scene${suffix}`]?._scene;
    layout[`scene${suffix}`] = { ...scene, domain, camera: shown?.getCamera() ?? scene.camera };
    // Plotly remembers the point under the pointer by its number, which the new mesh gives to another.
    if (shown) shown.glplot.selection.object = null;
    return trace;
  });
  return { traces: memory.webGl ? data.meshes : maps, layout };
}

const TURNS = { ArrowLeft: [-0.15, 0], ArrowRight: [0.15, 0], ArrowUp: [0, 0.15], ArrowDown: [0, -0.15] };

function addPlot(host) {
  const plot = Object.assign(document.createElement("div"), { className: "lens-plotly", tabIndex: 0 });
  plot.setAttribute("role", "group");
  plot.setAttribute("aria-label", "Surfaces. The arrow keys turn them.");
  plot.onkeydown = (event) => {
    if (!TURNS[event.key] || !plot._fullLayout?.scene) return;
    event.preventDefault();
    const [angle, rise] = TURNS[event.key];
    const turned = ["scene", "scene2"].map((name) => {
      const camera = plot._fullLayout[name]._scene.getCamera();
      const { x, y, z } = camera.eye;
      const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
      return [
        `${name}.camera`,
        { ...camera, eye: { x: x * cos - y * sin, y: x * sin + y * cos, z: z + rise } },
      ];
    });
    window.Plotly.relayout(plot, Object.fromEntries(turned));
  };
  return host.appendChild(plot);
}

export function picture({ plot }, format, paper) {
  const layout = { ...plot.layout, paper_bgcolor: paper };
  const { width, height } = layout;
  return window.Plotly.toImage({ data: plot.data, layout }, { format, width, height });
}

// Draws the newest data, unless that is on screen already or the view has been left.
async function catchUp(stage, memory) {
  await loadPlotly();
  if (!memory.wanted || memory.wanted === memory.shown) return;
  memory.shown = memory.wanted;
  const { traces, layout } = arrange(stage);
  await window.Plotly.react(memory.plot, traces, layout, {
    displayModeBar: false,
    showSendToCloud: false,
    plotGlPixelRatio: devicePixelRatio,
  });
  await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
}

// One drawing runs at a time. The promise resolves when this data, or newer, has been painted.
export function draw(stage) {
  const { memory, host, data } = stage;
  const wanted = [data, stage.width, stage.height, getComputedStyle(host).color];
  if (memory.wanted?.every((value, i) => value === wanted[i])) return memory.drawn;
  memory.wanted = wanted;
  memory.webGl ??= hasWebGl();
  memory.plot ??= addPlot(host);
  memory.drawn = Promise.allSettled([memory.drawn]).then(() => catchUp(stage, memory));
  return memory.drawn;
}

export function dispose(memory) {
  memory.wanted = null;
  if (memory.plot) window.Plotly?.purge(memory.plot);
  memory.plot?.remove();
}

export function rows({ figure }) {
  const { xaxis, yaxis, zaxis } = figure.layout.scene;
  const points = figure.data.flatMap(({ name, x, y, z }) =>
    z.flatMap((row, j) => row.map((value, i) => [name, x[i], y[j], value])),
  );
  return [["panel", xaxis.title.text, yaxis.title.text, zaxis.title.text], ...points];
}
