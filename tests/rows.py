"""Use a page's controls without a browser, as web/row.js and web/link.js would."""

import json


def parts(blob):
    """A component's header, and its figure if it has one."""
    header, _, body = blob.partition(b"\n")
    return json.loads(header), json.loads(body) if body else None


def nodes_of(header):
    """Those of a row, or of all the rows of a lesson's answer."""
    rows = header.get("rows", {"only": header.get("nodes", [])})
    return [node for row in rows.values() for node in row]


def alerts(nodes):
    return [text_of(node) for node in walk(nodes) if node[1].get("role") == "alert"]


def walk(nodes):
    for node in nodes:
        if not isinstance(node, str):
            yield node
            yield from walk(node[2:])


def text_of(node):
    if isinstance(node, str):
        return node
    return "" if node[1].get("class") == "icon" else "".join(map(text_of, node[2:]))


def button(nodes, label):
    """The attributes of the one enabled button of that name."""
    (found,) = (node[1] for node in walk(nodes) if node[0] == "button" and text_of(node) == label)
    assert "disabled" not in found, f"{label} is disabled"
    return found


def sliders(nodes):
    """Each slider's attributes, by its label."""
    labels = (node for node in walk(nodes) if node[1].get("class") == "slider")
    return {text_of(label[2]): label[3][1] for label in labels}


def notch(slider, share):
    """The slider's value at this share of its way."""
    low, high, step = (float(slider[name]) for name in ("min", "max", "step"))
    return f"{low + round((high - low) * share / step) * step:.9g}"


def changed(params, change, **values):
    change = json.loads(change) if isinstance(change, str) else change
    kept = {k: v for k, v in params.items() if change["keep"] is None or k in change["keep"]}
    return {k: v for k, v in (kept | change["set"] | values).items() if v is not None}
