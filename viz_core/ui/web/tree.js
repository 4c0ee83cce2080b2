// Makes elements match the nested lists of ui/markup.py. They are reused, so focus and drags last.

// What the visitor has folded out stays as they left it.
const THEIRS = ["open", "aria-expanded", "data-typing"];

function match(node, [, attributes, ...children]) {
  for (const name of node.getAttributeNames()) {
    if (!(name in attributes || THEIRS.includes(name))) node.removeAttribute(name);
  }
  for (const [name, value] of Object.entries(attributes)) {
    const theirs = THEIRS.includes(name) && node.hasAttribute(name);
    if (!theirs && node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  // A control that is in use is left alone, and a table's body is for table.js to fill.
  if (node.matches("label:has([data-typing]), [data-cells]")) return;
  draw(node, children);
  if (node.form) return;
  if (node.type === "checkbox") node.checked = "checked" in attributes;
  else if ("value" in attributes && node.matches("input, select, textarea")) {
    if (node.value !== attributes.value) node.value = attributes.value; // an open list is left alone
  }
}

const nameOf = (node) => `${node.nodeName.toLowerCase()} ${node.dataset?.key}`;

export function draw(parent, trees) {
  const spare = [...parent.childNodes];
  const nodes = trees.map((tree) => {
    const isText = typeof tree === "string";
    const name = isText ? "#text undefined" : `${tree[0]} ${tree[1]["data-key"]}`;
    const at = spare.findIndex((each) => nameOf(each) === name);
    const made = () => (isText ? new Text() : document.createElement(tree[0]));
    const node = at < 0 ? made() : spare.splice(at, 1)[0];
    if (!isText) match(node, tree);
    else if (node.data !== tree) node.data = tree;
    return node;
  });
  for (const node of spare) node.remove();
  nodes.forEach((node, i) => {
    if (parent.childNodes[i] !== node) parent.insertBefore(node, parent.childNodes[i] ?? null);
  });
}
