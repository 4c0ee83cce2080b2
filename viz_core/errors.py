"""The one kind of error that is shown to the user. Any other is our bug, and is logged."""


class Refusal(ValueError):
    """What was asked cannot be done. The message names the cause, in words meant for the user."""
