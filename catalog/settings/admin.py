"""Settings of the admin console, the query log and monitoring: the `[admin]` table."""

from catalog.settings.section import Section


class AdminSettings(Section, frozen=True):
    pass
