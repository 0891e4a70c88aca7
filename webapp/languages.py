"""The site's languages, and how each writes messages, prices and times."""

import gettext
from datetime import UTC, date, datetime, timedelta
from functools import cache
from io import BytesIO
from pathlib import Path

from babel import Locale, dates, numbers
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from flask import Request

from catalog.clock import MINUTE, now
from catalog.money import UNKNOWN_CURRENCY

TRANSLATIONS = Path(__file__).parent / "translations"
PARAMETER = "lang"  # also the name of the cookie that remembers the choice
# Code: locale, the tag in HTML, and the language's name for itself.
LANGUAGES = {"en": ("en_US", "en", "English"), "zh": ("zh_CN", "zh-Hans", "中文")}


class Language:
    def __init__(self, code: str) -> None:
        self.code = code
        locale, self.tag, self.name = LANGUAGES[code]
        self.locale = Locale.parse(locale)
        self.translations = load_translations(code)

    def gettext(self, message: str, **values: object) -> str:
        return self.translations.gettext(message) % values

    def price(self, amount: float, currency: str | None) -> str:
        """Whole amounts go without decimals, as shops write them."""
        whole = amount == int(amount)
        if currency in (None, UNKNOWN_CURRENCY):
            return numbers.format_decimal(amount, "#,##0" if whole else "#,##0.00", self.locale)
        pattern = self.locale.currency_formats["standard"].pattern
        return numbers.format_currency(
            amount,
            currency,
            pattern.replace(".00", "") if whole else pattern,
            self.locale,
            currency_digits=not whole,
        )

    def currency_sign(self, currency: str | None) -> str:
        if currency is None or currency == UNKNOWN_CURRENCY:
            return ""
        return numbers.get_currency_symbol(currency, self.locale)

    def number(self, value: float) -> str:
        return numbers.format_decimal(value, locale=self.locale)

    def day(self, seconds: float) -> str:
        day = date(1970, 1, 1) + timedelta(seconds=seconds)
        return dates.format_date(day, "medium", self.locale)

    def moment(self, seconds: int) -> str:
        at = datetime.fromtimestamp(seconds, UTC)
        return f"{self.day(seconds)} {at:%H:%M} UTC"

    def ago(self, seconds: int) -> str:
        if (age := now() - seconds) < MINUTE:
            return self.gettext("just now")
        return dates.format_timedelta(-age, threshold=1, add_direction=True, locale=self.locale)


@cache
def language_named(code: str) -> Language:
    return Language(code)


def choose_language(request: Request, asked: str | None, default: str) -> Language:
    """The one in the address, else the one chosen before, else the browser's favourite."""
    accepted = (tag[:2].lower() for tag, quality in request.accept_languages if quality)
    wishes = (asked, request.cookies.get(PARAMETER), *accepted)
    return language_named(next((code for code in wishes if code in LANGUAGES), default))


def load_translations(code: str, folder: Path = TRANSLATIONS) -> gettext.NullTranslations:
    """Compiled as it is loaded, so that no build step makes `.mo` files and none goes stale."""
    if code == "en":
        return gettext.NullTranslations()
    compiled = BytesIO()
    with (folder / code / "LC_MESSAGES" / "messages.po").open("rb") as source:
        write_mo(compiled, read_po(source))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)
