"""The base of every table of settings."""

import msgspec


class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Each field is declared once, with its default and `Meta(description=...)` as its help."""
