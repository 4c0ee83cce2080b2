"""The one kind of error that is shown to the user. Any other is our bug, and is logged."""

OUR_FAULT = "That is a fault in Rollout Lens, not in what you gave. The server's log has the cause."
PAGE_FAILED = f"Something went wrong on this page. {OUR_FAULT}"


class Refusal(ValueError):
    """What was asked cannot be done. The message names the cause, in words meant for the user."""
