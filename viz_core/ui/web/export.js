// Saves what the player shows: as a picture, as numbers, or as one page that plays offline.

import { asSent } from "./pen.js";
import { modulesOf } from "./stage.js";
import { tableOf } from "./tables.js";

const SVG = "http://www.w3.org/2000/svg";
const PNG_SCALE = 2;

function svgText({ stage, root }) {
  const copy = stage.svg.cloneNode(true);
  const originals = stage.svg.querySelectorAll("[data-term]");
  const paper = getComputedStyle(root).backgroundColor;
  const make = (tag, attributes) => {
    const node = document.createElementNS(SVG, tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    return node;
  };
  // Other programs know neither our colour variables nor CSS clip paths.
  const clips = new Map();
  copy.querySelectorAll("[data-term]").forEach((node, i) => {
    const style = getComputedStyle(originals[i]);
    for (const paint of ["fill", "stroke"]) {
      if (node.hasAttribute(paint)) node.setAttribute(paint, style[paint]);
    }
    const outline = node.getAttribute("clip-path")?.match(/'(.*)'/)[1];
    if (!outline) return;
    if (!clips.has(outline)) {
      clips.set(outline, `clip${clips.size}`);
      copy.appendChild(make("clipPath", { id: clips.get(outline) })).append(make("path", { d: outline }));
    }
    node.setAttribute("clip-path", `url(#${clips.get(outline)})`);
  });
  copy.querySelector("[data-layer=handles]")?.remove();
  copy.prepend(make("rect", { width: "100%", height: "100%", fill: paper }));
  const size = { width: Math.round(stage.width), height: Math.round(stage.height) };
  for (const [name, value] of Object.entries({
    ...size,
    "font-family": "'Source Sans 3', Calibri, Carlito, 'Arial Narrow', sans-serif",
  })) {
    copy.setAttribute(name, value);
  }
  return new XMLSerializer().serializeToString(copy);
}

async function picture(player, format) {
  const { scene, memory } = player.stage;
  if (scene.picture)
    return (
      await fetch(await scene.picture(memory, format, getComputedStyle(player.root).backgroundColor))
    ).blob();
  const text = svgText(player);
  if (format === "svg") return new Blob([text], { type: "image/svg+xml" });
  const image = Object.assign(new Image(), { src: `data:image/svg+xml,${encodeURIComponent(text)}` });
  await image.decode();
  const canvas = new OffscreenCanvas(image.width * PNG_SCALE, image.height * PNG_SCALE);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

function cell(value) {
  if (typeof value === "number") return asSent(value);
  if (typeof value !== "string") return value ?? "";
  const text = value.replace(/([_^])\{([^}]*)\}/g, "$1$2");
  // A spreadsheet would run text that starts like a formula.
  return `"${text.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
}

function csv({ stage: { scene, data, frame, memory } }) {
  const rows = scene.rows?.(data, frame, memory) ?? tableOf(data.table, 0);
  return new Blob(["\ufeff", ...rows.map((row) => `${row.map(cell).join(",")}\n`)], { type: "text/csv" });
}

const source = async (path) => (await fetch(new URL(path, import.meta.url))).text();
const asUrl = (script) => `data:text/javascript;charset=utf-8,${encodeURIComponent(script)}`;
const inline = (value) => JSON.stringify(value).replaceAll("<", "\\u003c");

// Collects a module and those that it imports, renamed so that an import map can stand in for files.
async function collect(path, modules) {
  if (`lens/${path}` in modules) return;
  modules[`lens/${path}`] = null;
  const needed = [];
  const script = (await source(path)).replace(/from "(\.[^"]+)"/g, (_, relative) => {
    needed.push(new URL(relative, `file:///${path}`).pathname.slice(1));
    return `from "lens/${needed.at(-1)}"`;
  });
  modules[`lens/${path}`] = asUrl(script);
  await Promise.all(needed.map((each) => collect(each, modules)));
}

async function page({ figure, text, index }) {
  const imports = {};
  await collect("player.js", imports);
  for (const name of modulesOf(figure)) await collect(`scenes/${name}.js`, imports);
  const title = Object.assign(document.createElement("title"), { textContent: figure.title }).outerHTML;
  const plotly =
    figure.scene === "surface" ? `<script src="${asUrl(await source("plotly.min.js"))}"></script>` : "";
  const html = `<!doctype html><html lang="en"><meta charset="utf-8">${title}
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>html { color-scheme: light dark; font: clamp(15px, min(1.3vw, 2.4vh), 28px) "Source Sans 3", Calibri, Carlito, system-ui, sans-serif }
body { margin: 0.5rem; --above: 1rem } ${await source("colours.css")} ${await source("player.css")}</style>
<script type="importmap">${inline({ imports })}</script>${plotly}<main></main>
<script type="module">
import { Player } from "lens/player.js";
const dark = matchMedia("(prefers-color-scheme: dark)");
dark.onchange = () => { document.documentElement.dataset.theme = dark.matches ? "dark" : "light"; };
dark.onchange();
const player = new Player(document.querySelector("main"), { loadScene: (name) => import(\`lens/scenes/\${name}.js\`) });
player.load(${inline(text)}, { id: "start", frame: ${index} });
</script></html>`;
  return new Blob([html], { type: "text/html" });
}

const FORMATS = {
  svg: ["Picture, SVG", (player) => picture(player, "svg")],
  png: ["Picture, PNG", (player) => picture(player, "png")],
  csv: ["Numbers, CSV", csv],
  html: ["Offline page, HTML", page],
};

addEventListener("pointerdown", ({ target }) => {
  for (const menu of document.querySelectorAll(".lens-bar details")) menu.open &&= menu.contains(target);
});

// Adds Export and Share. An offline page has no server to share from or to fetch itself from.
export function addTools(bar, player) {
  const button = (label, onclick) =>
    Object.assign(document.createElement("button"), { type: "button", textContent: label, onclick });
  const menu = Object.assign(document.createElement("details"), {
    innerHTML: "<summary>Export</summary><div></div>",
  });
  for (const [extension, [label, make]] of Object.entries(FORMATS)) {
    const save = async () => {
      menu.open = false;
      const href = URL.createObjectURL(await make(player));
      Object.assign(document.createElement("a"), {
        href,
        download: `${player.figure.name}.${extension}`,
      }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    };
    if (player.send || extension !== "html")
      menu.lastChild.appendChild(button(label, save)).dataset.format = extension;
  }
  menu.onkeydown = ({ key }) => {
    if (key === "Escape") menu.open = false;
  };
  bar.append(menu);
  if (!player.send) return;
  const share = bar.appendChild(
    button("Share", () => player.send("share", player.length > 1 ? player.index : -1)),
  );
  share.setAttribute("aria-label", "Share this view");
}
