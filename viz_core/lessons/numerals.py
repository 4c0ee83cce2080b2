"""The one place where a number becomes text."""


def num(value: float, digits: int = 3) -> str:
    """A number as a lecturer would write it."""
    value = float(value)
    whole = 10**digits <= abs(value) < 1e9
    text = f"{value:,.0f}" if whole else f"{0.0 if abs(value) < 1e-12 else value:.{digits}g}"
    return text.replace("-", "−").replace("inf", "∞")


def operand(value: float, digits: int = 3) -> str:
    """A number inside a sum or product: in brackets if negative."""
    text = num(value, digits)
    return f"({text})" if text.startswith("−") else text


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
