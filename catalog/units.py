"""Reads amounts with units, and dates, out of text that `catalog.text.fold` has folded."""

import calendar
import re
from collections.abc import Iterator, Mapping
from datetime import date

_GROUPED = r"[1-9][0-9]{0,2}(?:,[0-9]{3})+(?![0-9])(?:\.[0-9]{1,6})?"
_GROUPED_WITH_DOTS = r"[1-9][0-9]{0,2}(?:\.[0-9]{3})+,[0-9]{1,6}"
# Only before a round figure, since `256 512 GB` is a list.
_GROUPED_WITH_SPACE = r"[1-9][0-9]? [0-9]{2}0(?![0-9])"
_PLAIN = r"[0-9]{1,9}(?:\.[0-9]{1,6}|,[0-9]{1,3})?(?![0-9])"
_NUMBER = f"(?:{_GROUPED_WITH_DOTS}|{_GROUPED}|{_GROUPED_WITH_SPACE}|{_PLAIN})"
_START = r"(?<![0-9])(?<![0-9]\.)"
# A letter makes it another word, and `g/m2` or `GB/s` another quantity.
_END = r"(?![a-z]|(?<=m)[23](?![0-9])|/(?:[cm]?m[23]?|s|h|l|kg|min)(?![a-z]))"
NUMBER = re.compile(_NUMBER)
_IS_GROUPED = re.compile(_GROUPED).fullmatch
_MAYBE_GROUPED = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}").fullmatch


def parse_number(text: str) -> float:
    """The value of a match of `NUMBER`: `5,000`, `5 000`, `6,7` or `1.234,5`."""
    if "," not in text:
        return float(text.replace(" ", ""))
    if _IS_GROUPED(text):
        return float(text.replace(",", ""))
    return float(text.replace(".", "").replace(",", "."))


class Scale:
    """The spellings of one quantity's units, and the range in which an amount is believable."""

    def __init__(self, units: Mapping[str, float], low: float, high: float) -> None:
        self._units = units
        self._low, self._high = low, high
        spellings = "|".join(map(re.escape, sorted(units, key=len, reverse=True))) or "(?!)"
        # Numbers joined by slashes share the unit that follows them: `128/256 GB`.
        self._amount = re.compile(
            f"{_START}({_NUMBER}(?: ?/ ?{_NUMBER}){{0,7}})[ -]?({spellings}){_END}"
        )

    def amounts(self, text: str) -> list[float]:
        """Every believable amount in `text`, in order, in the base unit."""
        return [
            amount
            for numbers, unit in self._amount.findall(text)
            for number in numbers.split("/")
            if (amount := self.convert(number.strip(), self._units[unit])) is not None
        ]

    def total(self, text: str) -> list[float]:
        """The one amount of `text`, which may be written in falling units: `1 lb 4 oz`."""
        parts = list(self._falling_parts(text))
        if len(parts) < 2:
            return self.amounts(text)
        return [sum(parts)] if self._low <= sum(parts) <= self._high else []

    def convert(self, number: str, factor: float) -> float | None:
        amount = parse_number(number) * factor
        # Much of Europe writes 5000 mAh as `5.000 mAh`, which only the range can tell.
        if amount < self._low and _MAYBE_GROUPED(number):
            amount *= 1000
        return amount if self._low <= amount <= self._high else None

    def _falling_parts(self, text: str) -> Iterator[float]:
        last: re.Match[str] | None = None
        for found in self._amount.finditer(text):
            factor = self._units[found[2]]
            if "/" in found[1] or (
                last
                and (text[last.end() : found.start()].strip() or factor >= self._units[last[2]])
            ):
                return
            yield parse_number(found[1]) * factor
            last = found


_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR = r"(?<![0-9])(?P<year>(?:19|20)[0-9]{2})(?![0-9])"
_MONTH = rf"(?<![a-z])(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = r"(?P<day>[0-9]{1,2})(?![0-9])(?:st|nd|rd|th)?"
_DATES = [
    re.compile(pattern)
    for pattern in (
        rf"{_YEAR} ?[年./-],? ?(?P<month>[0-9]{{1,2}})(?![0-9季])(?: ?[月./-] ?{_DAY})?",
        rf"{_YEAR},? {_MONTH}(?: {_DAY})?",
        rf"(?<![0-9]){_DAY}\.? {_MONTH},? {_YEAR}",
        rf"{_MONTH}(?: {_DAY})?,? {_YEAR}",
        # Also `03/04/2024`, whose day and month cannot be told apart.
        _YEAR,
    )
]


def parse_date(text: str) -> str | None:
    """The first date in `text`, as precisely as it is stated: `2024`, `2024-07`, `2024-07-19`."""
    matches = [found for pattern in _DATES if (found := pattern.search(text))]
    if not matches:
        return None
    parts = min(matches, key=lambda found: found.start("year")).groupdict()
    year, written = int(parts["year"]), parts.get("month") or "0"
    month = int(written) if written.isdigit() else _MONTHS.index(written) + 1
    if not 1 <= month <= 12:
        return str(year)
    day = int(parts.get("day") or 0)
    if not 1 <= day <= calendar.monthrange(year, month)[1]:
        return f"{year}-{month:02}"
    return date(year, month, day).isoformat()
