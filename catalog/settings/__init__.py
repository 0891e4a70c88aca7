"""Settings, from `specseek.toml` in the data folder and from the environment, which wins.

`[crawl] contact` is `SPECSEEK_CRAWL_CONTACT` in the environment. Lists there are comma-separated.
"""

import os
import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta, inspect

from catalog import clock
from catalog.errors import UserError
from catalog.settings.admin import AdminSettings
from catalog.settings.crawl import CrawlSettings
from catalog.settings.opensearch import OpenSearchSettings
from catalog.settings.schedule import ScheduleSettings
from catalog.settings.scrapyd import ScrapydSettings
from catalog.settings.section import Section
from catalog.settings.web import WebSettings
from catalog.structured import convert, parse_toml, read_text


class Settings(Section, frozen=True):
    database_url: Annotated[
        str,
        Meta(
            description="Such as `mysql://USER:PASSWORD@HOST/DATABASE`, for MySQL or MariaDB."
            " Empty means SQLite in the data folder."
        ),
    ] = ""
    currency: Annotated[str, Meta(description="The currency that `rates` convert into.")] = "CNY"
    rates: Annotated[
        dict[str, Annotated[float, Meta(gt=0)]],
        Meta(
            description="What one unit of another currency is worth in `currency`, such as"
            " `{USD = 7.1}`. Prices with no rate are never compared across currencies."
        ),
    ] = {}  # noqa: RUF012 - msgspec copies an empty default
    stale_days: Annotated[
        int, Meta(ge=1, description="Days after which a crawled offer, not seen again, is stale.")
    ] = 30
    opensearch: OpenSearchSettings = msgspec.field(default_factory=OpenSearchSettings)
    scrapyd: ScrapydSettings = msgspec.field(default_factory=ScrapydSettings)
    crawl: CrawlSettings = msgspec.field(default_factory=CrawlSettings)
    schedule: ScheduleSettings = msgspec.field(default_factory=ScheduleSettings)
    web: WebSettings = msgspec.field(default_factory=WebSettings)
    admin: AdminSettings = msgspec.field(default_factory=AdminSettings)


class Declared(NamedTuple):
    """One setting, as the environment and the reference page know it."""

    path: tuple[str, ...]
    kind: inspect.Type
    default: object
    help: str

    @property
    def key(self) -> str:
        return ".".join(self.path)

    @property
    def place(self) -> str:
        *tables, name = self.path
        return f"`{name}` " + (f"under [{'.'.join(tables)}]" if tables else "above the first table")

    @property
    def variable(self) -> str:
        return "_".join(("specseek", *self.path)).upper()


def declared(section: Section | None = None, path: tuple[str, ...] = ()) -> Iterator[Declared]:
    section = Settings() if section is None else section
    for field in msgspec.structs.fields(section):
        default = getattr(section, field.name)
        if isinstance(default, Section):
            yield from declared(default, (*path, field.name))
            continue
        info = inspect.type_info(field.type)
        assert isinstance(info, inspect.Metadata) and info.extra_json_schema, field.name
        yield Declared(
            (*path, field.name), info.type, default, info.extra_json_schema["description"]
        )


def default_home() -> Path:
    return Path(os.environ.get("SPECSEEK_HOME") or "~/.specseek").expanduser()


def load_settings(home: Path, environment: Mapping[str, str] = os.environ) -> Settings:
    file = home / "specseek.toml"
    data = parse_toml(read_text(file), str(file)) if file.exists() else {}
    known = {setting.key: setting for setting in declared()}
    _refuse_unknown_keys(data, known, str(file))
    _refuse_misspelt_variables(environment, [setting.variable for setting in known.values()])
    settings = _checked(data, known, str(file))
    for setting in known.values():
        if (text := environment.get(setting.variable)) is not None:
            table = data
            for name in setting.path[:-1]:
                table = table.setdefault(name, {})
            table[setting.path[-1]] = _from_text(text, setting.kind)
            settings = _checked(data, known, setting.variable)
    return settings


def _checked(data: dict[str, Any], known: dict[str, Declared], origin: str) -> Settings:
    try:
        settings = convert(data, Settings, origin)
    except UserError as error:
        place = re.search(r"(?:at|in) `([\w.]+)[^`]*`(?:$|\. )", str(error))
        if not (setting := place and known.get(place[1])):
            raise
        default = msgspec.json.encode(setting.default).decode()
        raise UserError(
            f"{str(error).rstrip('.')}. {setting.help} The default is {default}."
        ) from error
    if "currency" in data or "rates" in data:
        from catalog.currencies import CODES, currency_of

        if unknown := {settings.currency, *settings.rates} - CODES:
            meant = currency_of(code := min(unknown))
            advice = f"Write {meant}." if meant else "Use one like CNY or USD."
            key = "currency" if code == settings.currency else "rates"
            raise UserError(f"{origin}: `{key}`: {code!r} is no currency code. {advice}")
    if "schedule" in data:
        from catalog.schedules import next_run

        trials = {"every": (settings.schedule.every, "UTC")}
        trials["time_zone"] = ("1d", settings.schedule.time_zone)
        for name, (schedule, zone) in trials.items():
            try:
                next_run(schedule, zone, clock.now())
            except UserError as error:
                raise UserError(f"{origin}: `schedule.{name}`: {error}") from error
    return settings


def _refuse_unknown_keys(
    data: dict[str, Any], known: dict[str, Declared], origin: str, prefix: str = ""
) -> None:
    for name, value in data.items():
        if (key := prefix + name) in known:
            continue
        if isinstance(value, dict) and value:
            _refuse_unknown_keys(value, known, origin, f"{key}.")
        elif not any(each.startswith(f"{key}.") for each in known):
            # A key that is spelt right is in the wrong table.
            moved = [each for each, setting in known.items() if setting.path[-1] == name]
            close = get_close_matches(key.lower(), moved or known, n=1, cutoff=0 if moved else 0.6)
            advice = f" Did you mean {known[close[0]].place}?" if close else ""
            raise UserError(f"{origin}: `{key}` is not a setting.{advice}")


def _refuse_misspelt_variables(environment: Mapping[str, str], variables: list[str]) -> None:
    """Others with our prefix are let be, since container platforms add their own."""
    for name in environment:
        is_unknown = name.startswith("SPECSEEK_") and name not in variables
        if is_unknown and (close := get_close_matches(name, variables, n=1, cutoff=0.92)):
            raise UserError(f"{name} is not a setting. Did you mean {close[0]}?")


def _from_text(text: str, kind: inspect.Type) -> Any:
    items = [item.strip() for item in text.split(",") if item.strip()]
    if isinstance(kind, inspect.DictType):
        return {key.strip(): value.strip() for key, _, value in (i.partition("=") for i in items)}
    return items if isinstance(kind, inspect.CollectionType) else text
