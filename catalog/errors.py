"""The one kind of error whose text is meant for people."""


class UserError(Exception):
    """Bad input or a bad state. The message names the cause and is shown without a traceback."""


class Unavailable(UserError):
    """A service that we depend on is down. The same request may succeed later."""
