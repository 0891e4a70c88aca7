"""Plain types, settings, verticals, matching, and all SQL."""
