"""Settings, from `specseek.toml` in the data folder and from the environment, which wins.

`[crawl] contact` is `SPECSEEK_CRAWL_CONTACT` in the environment. Lists there are comma-separated.
"""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta, inspect

from catalog.settings.admin import AdminSettings
from catalog.settings.crawl import CrawlSettings
from catalog.settings.opensearch import OpenSearchSettings
from catalog.settings.schedule import ScheduleSettings
from catalog.settings.scrapyd import ScrapydSettings
from catalog.settings.section import Section
from catalog.settings.web import WebSettings
from catalog.structured import convert, parse_toml, read_text

Currency = Annotated[str, Meta(pattern="^[A-Z]{3}$")]


class Settings(Section, frozen=True):
    database_url: Annotated[
        str,
        Meta(
            description="Such as `mysql://USER:PASSWORD@HOST/DATABASE`, for MySQL or MariaDB."
            " Empty means SQLite in the data folder."
        ),
    ] = ""
    currency: Annotated[Currency, Meta(description="The currency that `rates` convert into.")] = (
        "CNY"
    )
    rates: Annotated[
        dict[Currency, Annotated[float, Meta(gt=0)]],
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
    settings = convert(data, Settings, str(file))
    for setting in declared():
        if (text := environment.get(setting.variable)) is not None:
            table = data
            for name in setting.path[:-1]:
                table = table.setdefault(name, {})
            table[setting.path[-1]] = _from_text(text, setting.kind)
            settings = convert(data, Settings, setting.variable)
    return settings


def _from_text(text: str, kind: inspect.Type) -> Any:
    items = [item.strip() for item in text.split(",") if item.strip()]
    if isinstance(kind, inspect.DictType):
        return {key.strip(): value.strip() for key, _, value in (i.partition("=") for i in items)}
    return items if isinstance(kind, inspect.CollectionType) else text
