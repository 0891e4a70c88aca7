"""Settings of the scheduler: the `[schedule]` table."""

from catalog.settings.section import Section


class ScheduleSettings(Section, frozen=True):
    pass
