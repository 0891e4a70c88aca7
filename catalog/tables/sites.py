"""Sources of offers: crawled sites and imported feeds."""

from sqlalchemy import JSON, Boolean, Column, String

from catalog.tables.base import LongText, Seconds, id_column, table

sites = table(
    "sites",
    id_column(),
    Column("name", String(100), nullable=False, unique=True),
    Column("url", LongText),  # none for a source that is only imported
    Column("rules", LongText, nullable=False, default=""),  # TOML
    Column("options", JSON, nullable=False, default=dict),
    Column("schedule", String(100)),  # see `catalog.schedules`; none means the default
    Column("time_zone", String(64)),
    Column("paused", Boolean, nullable=False, default=False),
    Column("next_run_at", Seconds),  # none when nothing is scheduled
    Column("retry_at", Seconds),  # the site asked us to stay away until then
    Column("down_since", Seconds),
    Column("created_at", Seconds, nullable=False),
)
