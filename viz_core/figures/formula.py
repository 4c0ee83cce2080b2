"""A lesson's formulas, with each quantity in its colour and a slot for each number."""

import re

from latex2mathml.converter import convert


def coloured(term: str) -> str:
    """A term has the colour of its own name, or borrows one: "variance:reward"."""
    name, _, borrowed = term.partition(":")
    return f'data-term="{name}" style="--colour:var(--{borrowed or name})"'


def formula(*rows: str) -> str:
    """Rows of LaTeX as MathML.

    `«reward|r_t»` gives a quantity its term and colour, and `«variance:reward|V»` a term of its own
    in a borrowed colour. `@name` is a slot that each frame fills in, and `~~` is where a narrow
    screen may break the row.
    """

    def mathml(latex: str) -> str:
        latex = re.sub(r"«([\w:]+)\|([^»]*)»", r"\\class{\1}{\2}", latex)
        markup = convert(re.sub(r"@([a-zA-Z0-9]+)", r"\\text{@\1}", latex))
        markup = re.sub(r'class="([\w:]+)"', lambda found: coloured(found[1]), markup)
        return re.sub(r"<mtext>@(\w+)</mtext>", r'<mn data-slot="\1"></mn>', markup)

    pieces = ("".join(mathml("{}" + piece) for piece in row.split("~~")) for row in rows)
    return "".join(f"<div>{row}</div>" for row in pieces)
