"""Messages that are written before the reader's language is known."""

from catalog.errors import UserError


def translatable(message: str) -> str:
    """Marks `message` for the catalogue of translations."""
    return message


class Refusal(UserError):
    """A bad request. The API gives its text in English, and pages translate it."""

    def __init__(self, message: str, **values: object) -> None:
        super().__init__(message % values)
        self.message = message
        self.values = values
