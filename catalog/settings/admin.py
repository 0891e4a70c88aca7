"""Settings of the admin console, the query log and monitoring: the `[admin]` table."""

from typing import Annotated, Literal

from msgspec import Meta

from catalog.settings.section import Section


class AdminSettings(Section, frozen=True):
    session_hours: Annotated[
        int, Meta(ge=1, le=8760, description="Hours for which a login to the console lasts.")
    ] = 12
    query_log: Annotated[
        bool, Meta(description="Record searches and clicks, for reports and for learning.")
    ] = True
    query_log_days: Annotated[
        int, Meta(ge=1, le=3650, description="Days for which searches and clicks are kept.")
    ] = 30
    query_log_rows: Annotated[
        int, Meta(ge=1, description="The most searches, and the most clicks, that are kept.")
    ] = 500_000
    learning: Annotated[
        bool, Meta(description="Let clicks lift products, and popular queries be suggested.")
    ] = True
    learning_minutes: Annotated[
        int, Meta(ge=1, description="Minutes between two readings of the log for learning.")
    ] = 10
    suggestion_visitors: Annotated[
        int,
        Meta(ge=3, description="How many visitors must have used a query before it is suggested."),
    ] = 5
    webhook_url: Annotated[
        str,
        Meta(
            pattern=r"^(https?://[!-~]+)?\Z",
            description="Receives a JSON POST when a site breaks, and when it works again.",
        ),
    ] = ""
    public_metrics: Annotated[bool, Meta(description="Serve `/metrics` without a token.")] = False
    log_format: Annotated[
        Literal["text", "json"],
        Meta(description="The server's log: `text` lines, or one `json` object on each line."),
    ] = "text"
