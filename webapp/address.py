"""The address of a results page, which holds its whole state."""

from functools import lru_cache
from typing import NamedTuple
from urllib.parse import urlencode

import msgspec

from indexer.results import Request, Result
from webapp.parameters import Pairs, read_pairs
from webapp.service import SearchService

MOST_ALTERNATIVES = 8  # each costs a search


@lru_cache(maxsize=1024)
def _encoded(pair: tuple[str, str]) -> str:
    """Each link of a page repeats all its parameters but one."""
    return urlencode([pair])


class Address(NamedTuple):
    pairs: Pairs

    @property
    def query_string(self) -> str:
        return "&".join(map(_encoded, self.pairs))

    @property
    def url(self) -> str:
        return f"/search?{self.query_string}" if self.pairs else "/search"

    def without(self, *names: str) -> "Address":
        return Address([pair for pair in self.pairs if pair[0] not in names])

    def having(self, name: str, value: object) -> "Address":
        return Address([*self.without(name).pairs, *([(name, str(value))] if value else [])])

    def only(self, *names: str) -> "Address":
        return Address([pair for pair in self.pairs if pair[0] in names])


class Applied(msgspec.Struct, kw_only=True, omit_defaults=True):
    """One filter in force, whether it was chosen or read from the query's words."""

    field: str
    value: str | None = None
    min: float | None = None
    max: float | None = None
    currency: str | None = None
    text: str | None = None  # the words that it was read from
    without: str  # the query string of the same search without it


class Alternative(msgspec.Struct):
    """A search with fewer filters that finds something."""

    drop: list[Applied]
    query_string: str
    total: int


def applied_filters(address: Address, request: Request, result: Result) -> list[Applied]:
    applied = [Applied(**msgspec.structs.asdict(read)) for read in result.filters]
    for each in applied:
        each.without = address.having("q", each.without).query_string
    for field, values in request.labels:
        for value in dict.fromkeys(values):
            others = [(field, other) for other in values if other != value]
            rest = Address(address.without(field).pairs + others)
            applied.append(Applied(field=field, value=value, without=rest.query_string))
    for field, low, high in request.ranges:
        rest = address.without(field, f"{field}_min", f"{field}_max")
        currency = result.currency if field == "price" else None
        applied.append(
            Applied(field=field, min=low, max=high, currency=currency, without=rest.query_string)
        )
    if request.in_stock:
        applied.append(Applied(field="in_stock", without=address.without("in_stock").query_string))
    if (since := request.updated_since) is not None:
        rest = address.without("updated_since")
        applied.append(Applied(field="updated", min=since, without=rest.query_string))
    return applied


def alternatives(
    service: SearchService, address: Address, applied: list[Applied]
) -> list[Alternative]:
    """The single filters worth dropping, the most fruitful first; failing that, all chosen ones."""

    def tried(drop: list[Applied], query_string: str) -> list[Alternative]:
        request = service.reader.read(read_pairs(query_string.encode()))
        total = service.look_up(msgspec.structs.replace(request, limit=1, facets=())).total
        return [Alternative(drop, query_string, total)] if total else []

    filters = [each for each in applied if each.field != "sort"]
    found = [one for each in filters[:MOST_ALTERNATIVES] for one in tried([each], each.without)]
    chosen = [each for each in filters if each.text is None]
    if not found and len(chosen) > 1:
        return tried(chosen, address.only("q", "sort").query_string)
    return sorted(found, key=lambda alternative: -alternative.total)
