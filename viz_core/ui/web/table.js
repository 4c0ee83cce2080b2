// The editor of ui/editor.py. Its cells go into the link as typed, and this browser keeps each table.

import { address, change, changeOf, pageOf, stored } from "./link.js";

const MOST_TABLES = 100;
const shelf = (tables) => stored(`tables ${pageOf(location)}`, tables) ?? [];
const linked = (name) => address().searchParams.get(name);
const linkedTable = () => ({ data: linked("data"), first: linked("first") });

// `_` and `~` join the cells and rows, so no cell may hold them.
const cell = (input) =>
  input.type === "checkbox" ? (input.checked ? "1" : "") : input.value.trim().replace(/[_~]/g, "?");

// Keeps a table in this browser, in place of the one that it was edited from.
export function keepTable(data, { data: earlier, first } = linkedTable()) {
  const others = shelf().filter((table) => table.data !== data);
  const before = others.findIndex((table) => table.data === earlier);
  others[before < 0 ? others.length : before] = { data, first };
  shelf(others.slice(-MOST_TABLES));
}

function save(editor) {
  const rows = [...editor.querySelector("tbody").rows];
  const lines = rows.map((row) => [...row.querySelectorAll("input")].map(cell).join("_").replace(/_+$/, ""));
  const table = { data: lines.map((line) => `${line}~`).join("") || "empty", first: editor.table.first };
  keepTable(table.data, editor.table);
  editor.table = table;
  change(changeOf(editor, table));
}

function addRow(editor) {
  const row = editor.querySelector("tfoot tr").cloneNode(true);
  return editor.querySelector("tbody").appendChild(row);
}

function fill(editor) {
  if (!editor.open) return;
  const body = editor.querySelector("tbody");
  const { first, rows } = JSON.parse(body.dataset.cells);
  while (body.rows.length > rows.length) body.lastChild.remove();
  rows.forEach((cells, t) => {
    const row = body.rows[t] ?? addRow(editor);
    row.firstChild.textContent = first + t;
    row.querySelectorAll("[data-name]").forEach((input, i) => {
      input.ariaLabel = `${input.dataset.name} at step ${first + t}`;
      if (input.type === "checkbox") input.checked = Boolean(cells[i]);
      else if (input.type === "text" && !input.hasAttribute("data-typing")) input.value = cells[i];
    });
  });
}

// Cells copied from a spreadsheet fill the table from here, to the right and down.
function paste(editor, start, text) {
  const column = start.closest("td").cellIndex - 1;
  let row = start.closest("tr");
  const lines = text.replace(/[\r\n]+$/, "").split(/\r?\n/, 300);
  if (lines.length > 1 && !/\d|true|false/i.test(lines[0])) lines.shift(); // a header
  for (const line of lines) {
    row ??= addRow(editor);
    const inputs = [...row.querySelectorAll("input")].slice(column);
    line.split("\t", inputs.length).forEach((value, i) => {
      if (inputs[i].type === "checkbox") inputs[i].checked = /^(1|true|yes)/i.test(value.trim());
      else inputs[i].value = value;
    });
    row = row.nextSibling;
  }
}

export function listenToTable(root) {
  const on = (type, handle) =>
    root.addEventListener(type, (event) => {
      const editor = event.target.closest(".editor");
      if (editor && handle(event, editor)) save(editor);
    });
  root.addEventListener("toggle", ({ target }) => fill(target), true);
  on("change", () => true);
  on("click", ({ target }, editor) => {
    const edit = target.closest("[data-edit]")?.dataset.edit;
    if (edit === "add") addRow(editor).querySelector("input").focus();
    if (edit === "delete") {
      const row = target.closest("tr");
      (row.nextSibling ?? row.previousSibling)?.querySelector("button").focus();
      row.remove();
    }
    return edit;
  });
  on("paste", (event, editor) => {
    const text = event.clipboardData.getData("text");
    if (!event.target.matches("input") || !/[\t\n]/.test(text)) return false;
    event.preventDefault();
    paste(editor, event.target, text);
    return true;
  });
}

// Fills the editor, and adds the kept tables to the choice of examples.
export function showTables(root) {
  for (const editor of root.querySelectorAll(".editor")) {
    // The link may move on before its answer comes, and an edit must replace only the table in sight.
    editor.table = linkedTable();
    fill(editor);
  }
  const select = root.querySelector("select[data-tables]");
  if (!select) return;
  const { set } = JSON.parse(select.dataset.tables);
  shelf().forEach((table, i) => {
    const rewards = table.data.split("~", 3).map((line) => line.split("_")[0]);
    const option = select.appendChild(new Option(`Your own table ${i + 1}: r = ${rewards.join(", ")} …`));
    option.dataset.link = JSON.stringify({ set: { ...set, ...table } });
    if (table.data !== linked("data")) return;
    select.querySelector("option:disabled")?.remove();
    option.selected = true;
  });
}
