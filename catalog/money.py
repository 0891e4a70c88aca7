"""Money is stored as integer minor units with a currency."""

from decimal import ROUND_HALF_UP, Decimal

from catalog.settings import Settings

# ISO 4217 exponents that are not 2.
_EXPONENTS = dict.fromkeys(
    ("BIF", "CLP", "DJF", "GNF", "ISK", "JPY", "KMF", "KRW", "PYG", "RWF", "UGX", "VND", "VUV"), 0
) | {"XAF": 0, "XOF": 0, "XPF": 0}
# IQD has three too, but its fils are out of use, so 25.000 dinars are twenty-five thousand.
THREE_DECIMALS = frozenset(("BHD", "JOD", "KWD", "LYD", "OMR", "TND"))
_EXPONENTS |= dict.fromkeys((*THREE_DECIMALS, "IQD"), 3)
UNKNOWN_CURRENCY = "XXX"


def to_minor(amount: Decimal, currency: str | None) -> int:
    return int(amount.scaleb(_EXPONENTS.get(currency or "", 2)).to_integral_value(ROUND_HALF_UP))


def to_major(minor: int, currency: str | None) -> int | float:
    """The amount as a JSON number: 2699, or 19.99."""
    unit: int = 10 ** _EXPONENTS.get(currency or "", 2)
    return minor // unit if minor % unit == 0 else minor / unit


def comparable(amount: float, currency: str | None, settings: Settings) -> tuple[str, float]:
    """A currency and an amount in it. Two prices may be compared when the currencies are equal."""
    if currency in settings.rates:
        return settings.currency, round(amount * settings.rates[currency], 2)
    return currency or UNKNOWN_CURRENCY, amount
