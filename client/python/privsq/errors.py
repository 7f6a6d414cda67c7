"""What privsq raises."""


class Error(Exception):
    """The base of privsq's exceptions. Raised itself when the curator or this machine fails."""


class BadRequest(Error, ValueError):
    """A request or an input is wrong. The message says how, and nothing was charged for it."""


class NotEnoughBudget(Error):
    """The price is more than is left, and was not charged."""


class AccessDenied(Error, PermissionError):
    """The profile has no grant, or it was revoked."""


class Unavailable(Error, ConnectionError):
    """The curator did not answer. Repeating a query is safe: it is charged once."""


class PrivsqWarning(UserWarning):
    """Something that works, but perhaps not as you expect."""
