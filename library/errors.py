"""Failures that people are told about. Each message is a plain sentence, fit to show as it is."""


class BooktagsError(Exception):
    pass


class InvalidInput(BooktagsError):
    """What was asked for cannot be done, and nothing was changed."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class Stale(InvalidInput):
    """What a page showed has changed since."""

    def __init__(self, difference: str) -> None:
        super().__init__(f"{difference} Nothing was changed: look again first.")


class NotFound(BooktagsError):
    pass


class Unavailable(BooktagsError):
    """Tags cannot be read or written just now."""


class DatabaseUnavailable(Unavailable):
    def __init__(self) -> None:
        super().__init__("The database is busy, out of space or not answering.")


class Rebuilding(Unavailable):
    """Redis is behind the journal, and is being brought to its end."""

    reason = "The tag index is being rebuilt from the journal. Nothing is lost."

    def __init__(self, done: int, total: int) -> None:
        super().__init__(self.reason.format(percent=100 * done // max(total, 1)))
        self.done = done
        self.total = total


class Applying(Rebuilding):
    """All that Redis lacks is the rest of one large change."""

    reason = "A large change has been saved, and is being applied: {percent}% so far."
