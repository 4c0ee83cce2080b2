"""Read a chart's frame as a student would."""

from tests.lessons import printed


def marks(figure, frame, panel, kind=None):
    """What a frame draws in one panel."""
    wanted = figure.data.panels[panel]
    drawn = (mark for each, mark in printed.marks_of(figure.data, frame) if each is wanted)
    return [mark for mark in drawn if kind in (None, mark.kind)]


def named(figure, frame, panel, start):
    """The one drawn mark whose name starts so. A key of the legend draws nothing."""
    found = (mark for mark in marks(figure, frame, panel) if mark.name.startswith(start))
    (mark,) = (mark for mark in found if mark.x is None or len(mark.x))
    return mark


def label(figure, frame, panel, start):
    """The text of the one note or reading that starts so."""
    notes = marks(figure, frame, panel, "note") + marks(figure, frame, panel, "reading")
    (text,) = (note.name for note in notes if note.name.startswith(start))
    return text


def claimed(frame, conditions):
    """Each phrase that the caption holds has its condition met, and it holds at least one."""
    made = {phrase: holds for phrase, holds in conditions.items() if phrase in frame.caption}
    assert made and all(made.values()), f"{made} in {frame.caption!r}"
