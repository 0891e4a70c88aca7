"""Settings of the public site and its API: the `[web]` table."""

from catalog.settings.section import Section


class WebSettings(Section, frozen=True):
    pass
