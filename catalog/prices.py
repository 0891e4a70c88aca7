"""The one price parser: amounts of money as the world writes them."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import Literal, NamedTuple

from catalog.currencies import CODES, PRICE_WORDS, SIGNS, currency_of, local_currency
from catalog.money import THREE_DECIMALS
from catalog.phrases import SPACED, any_phrase, split_list

MAX_TEXT = 500  # characters read; a price is never further in
MAX_DIGITS = 24  # more is an identifier
_CONTEXT = 32  # characters on either side of an amount that may say what it is


class Price(NamedTuple):
    amount: Decimal
    currency: str | None


class Mention(NamedTuple):
    """An amount in a text. `other` covers instalments, coupons, deposits, savings and fees."""

    amount: Decimal
    currency: str | None
    has_sign: bool
    role: Literal["price", "list", "other"]
    start: int  # where it begins in the text, once runs of spaces are made single


_PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "￥￡￦﹩’٫٬–—−٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹",
    "¥£₩$'.,---" + "0123456789" * 2,
    "\u200b\u200e\u200f\u061c",
)
_MULTIPLIERS: dict[str, int] = PRICE_WORDS["multipliers"]
_DOUBTFUL = frozenset(split_list(PRICE_WORDS["doubtful"]))
_FREE = frozenset(split_list(PRICE_WORDS["free"]))
_DECIMAL_POINT = frozenset(PRICE_WORDS["decimal_point"].split())
_CAPITALS_ONLY = {code.lower() for code in CODES} - {
    sign for signs in PRICE_WORDS["signs"].values() for sign in split_list(signs)
}
_SIGN = any_phrase(SIGNS)
_ANY_SIGN = re.compile(any_phrase([*SIGNS, "￥", "＄", "￡", "￦"]))
_MULTIPLIER = any_phrase(_MULTIPLIERS)
_NUMBER = re.compile(
    r"(?P<digits>(?:[0-9]{1,3}(?:[ '][0-9]{3}(?![0-9]))+|[0-9]+|(?<![\w.])(?=\.[0-9]))"
    r"(?:[.,][0-9]+)*(?: ?[.,] ?[0-9]{2}(?![0-9%]|[.,][0-9]))?)"
    rf"(?:[.,]-+| ?(?P<multiplier>{_MULTIPLIER})(?P<rest>(?<=[万萬千])[0-9]{{1,4}}(?![0-9.])千?)?)?"
)
_SIGN_BEFORE = re.compile(rf"({_SIGN})[ :]{{0,2}}$")
_SIGN_AFTER = re.compile(rf" ?({_SIGN})")
_EURO_CENTS = re.compile(r" ?€ ?([0-9]{2})(?![0-9%]|[.,][0-9]| ?€)")
_RANGE = re.compile(r" ?(?:-|~|至|到|to) ?")
_LIST_BEFORE = re.compile(any_phrase(split_list(PRICE_WORDS["list_before"])) + r"[ :.*]*$")
_OTHER_BEFORE = re.compile(
    rf"(?:{any_phrase(split_list(PRICE_WORDS['other_before']))}[ :.]*"
    r"|(?<![a-z0-9])[0-9]{1,2} ?(?:x|×|期) ?(?:de |sem juros de )?|(?:^|[ (])[-+])$"
)
_OTHER_AFTER = re.compile(
    rf"[ *]*(?:{any_phrase(split_list(PRICE_WORDS['other_after']))}(?! ?:)|[x×*] ?[0-9]+ ?(?:期|m))"
)
_COUNTED = re.compile(rf" ?(?:%|{any_phrase(split_list(PRICE_WORDS['counted']))})|[-/][0-9]+[-/]")
_LETTER = re.compile(f"[{SPACED}]")
_WELL_GROUPED = re.compile(r"[0-9]{1,3}(?:,[0-9]{2,3})*,[0-9]{3}|[0-9]*")
_DECIMAL = re.compile(rf"[0-9]{{1,{MAX_DIGITS}}}(?:\.[0-9]{{1,{MAX_DIGITS}}})?")


def parse_price(
    text: str, *, currency_hint: str | None = None, language: str | None = None
) -> Price | None:
    """The price that `text` asks, or None if it states none.

    `currency_hint` (a code or sign) is the currency when the text shows none. Both it and
    `language` (a tag such as `zh-TW`) settle shared signs.
    """
    found = find_prices(text, currency_hint=currency_hint, language=language)
    # Once some amount has a currency, bare numbers are counts and model numbers.
    wanted = [each for each in found if each.has_sign] or found
    for role in ("price", "list"):
        for each in wanted:
            if each.role == role:
                return Price(each.amount, each.currency)
    if text.strip(" !").lower() in _FREE:
        return Price(Decimal(0), currency_of(currency_hint))
    return None


def parse_machine_price(value: object, *, currency_hint: str | None = None) -> Price | None:
    """A price from markup or JSON, where a lone point is always the decimal point."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    text = str(value).strip()
    if _DECIMAL.fullmatch(text):
        return Price(_trimmed(Decimal(text)), currency_of(currency_hint))
    return parse_price(text, currency_hint=currency_hint) if isinstance(value, str) else None


@lru_cache(maxsize=8_192)
def has_currency_sign(text: str) -> bool:
    """A quick test of a short text, to choose those worth parsing."""
    return _ANY_SIGN.search(text.lower()) is not None


def find_prices(
    text: str, *, currency_hint: str | None = None, language: str | None = None
) -> list[Mention]:
    """Every amount in `text`, in order, with what the words around it make of it."""
    written = " ".join(text[:MAX_TEXT].translate(_PLAIN).replace("İ", "I").split())
    lowered = written.lower()
    local = local_currency(language)
    hinted = currency_of(currency_hint, local)
    likely = hinted or local
    amounts = list(_amounts(written, lowered, likely))
    mentions = []
    for at, each in enumerate(amounts):
        following = amounts[at + 1] if at + 1 < len(amounts) else None
        limit = following.start if following else len(lowered)
        sign, multiplier = each.sign, each.number["multiplier"]
        if following and _RANGE.fullmatch(lowered, each.end, limit):
            # In `12.98-18.98万元` the far end speaks for both.
            if following.start == following.number.start():
                sign = sign or following.sign
            if not multiplier and len(each.number["digits"]) <= len(following.number["digits"]):
                multiplier = following.number["multiplier"]
        currency = currency_of(sign, likely) if sign else hinted
        has_point = currency in THREE_DECIMALS or (
            currency in _DECIMAL_POINT and currency == likely and local in _DECIMAL_POINT
        )
        amount = _value(each.number["digits"], has_point or bool(multiplier))
        if amount is None or not (sign or _stands_alone(lowered, each)):
            continue
        if multiplier:
            amount = _multiplied(amount, _MULTIPLIERS[multiplier], each.number["rest"])
        role = _role(lowered, each, amounts[at - 1].end if at else 0)
        amount = _trimmed(amount + each.cents)
        mentions.append(Mention(amount, currency, bool(sign), role, each.start))
    return mentions


class _Amount(NamedTuple):
    number: re.Match[str]
    sign: str | None
    cents: Decimal  # written after the sign, as in 35€99
    start: int
    end: int


def _amounts(written: str, lowered: str, likely: str | None) -> Iterator[_Amount]:
    """Each number with the sign that belongs to it. A sign between two numbers goes to one."""

    def is_sign(found: re.Match[str] | None, span: int) -> bool:
        if found is None:
            return False
        sign, as_written = found[1], written[found.start(1) : found.end(1)]
        if sign in _CAPITALS_ONLY and not as_written.isupper() and likely != sign.upper():
            return False
        if sign in _DOUBTFUL and likely not in SIGNS[sign]:
            is_alone = span + len(found[0]) == len(lowered)
            return is_alone and likely is None and not as_written.islower()
        return True

    taken = 0
    for number in _NUMBER.finditer(lowered):
        start, end = number.span()
        if start < taken or not number["digits"]:
            continue
        length, sign, cents = end - start, None, Decimal(0)
        before = _SIGN_BEFORE.search(lowered, max(taken, start - 10), start)
        after = _SIGN_AFTER.match(lowered, end)
        if not is_sign(after, length):
            after = None
        # The sign in `Pixel 9 $799` starts the next amount; in `69 TL 41.90 TL` it does not.
        leads_next = bool(after and lowered[after.end() : after.end() + 1].isdigit())
        if before and is_sign(before, length):
            sign, start = before[1], before.start()
            code = lowered[max(taken, start - 4) : start].strip()
            if after and not leads_next and _narrows(after[1], sign):
                sign, end = after[1], after.end()
            elif _narrows(code, sign):
                sign = code
        elif number["digits"][-3:-2] not in (".", ",") and (
            split := _EURO_CENTS.match(lowered, end)
        ):
            sign, cents, end = "€", Decimal(split[1]) / 100, split.end()
        elif after and not _leads(lowered, after) and not _is_in_code(lowered, start, after):
            sign, end = after[1], after.end()
        taken = end
        yield _Amount(number, sign, cents, start, end)


def _is_in_code(text: str, start: int, sign: re.Match[str]) -> bool:
    """Whether a number and the letters after it are part of a code, as in `a5664cfa`."""
    return bool(start and _LETTER.match(text, start - 1) and _LETTER.match(sign[0]))


def _narrows(code: str, sign: str) -> bool:
    """Whether `code` says which currency a sign means, as in `$25 CAD` and `NZD $25`."""
    return code in SIGNS and SIGNS[code][0] in SIGNS[sign]


def _leads(text: str, sign: re.Match[str]) -> bool:
    """Whether a sign that follows one number really opens the next."""
    following = _NUMBER.match(text, sign.end() + (text[sign.end() : sign.end() + 1] == " "))
    if not following or not following["digits"] or _SIGN_AFTER.match(text, following.end()):
        return False
    is_spaced_before, is_spaced_after = sign[0][0] == " ", following.start() > sign.end()
    return sign[1][-1] in "$£¥₹" or (is_spaced_before and not is_spaced_after)


def _stands_alone(text: str, amount: _Amount) -> bool:
    """Whether a number without a currency could be money, not a count or part of a name."""
    return not (
        (amount.start and _LETTER.match(text, amount.start - 1))
        or _LETTER.match(text, amount.end)
        or _COUNTED.match(text, amount.end)
        or re.search("[0-9][-/][0-9]+[-/]$|^[0-9]{4}-$", text[: amount.start])
    )


def _role(text: str, amount: _Amount, previous_end: int) -> Literal["price", "list", "other"]:
    start = max(0, amount.start - _CONTEXT)
    if _OTHER_AFTER.match(text, amount.end) or (
        _OTHER_BEFORE.search(text, start, amount.start)
        and not (previous_end and _RANGE.fullmatch(text, previous_end, amount.start))
    ):
        return "other"
    return "list" if _LIST_BEFORE.search(text, start, amount.start) else "price"


def _value(digits: str, point_is_decimal: bool) -> Decimal | None:
    digits = digits.replace(" ", "").replace("'", "")
    if len(digits) > MAX_DIGITS:
        return None
    cut = max(digits.rfind("."), digits.rfind(","))
    if cut < 0:
        return Decimal(digits)
    whole, mark, fraction = digits[:cut], digits[cut], digits[cut + 1 :]
    if len(fraction) != 3:
        is_decimal = True
    elif mark in whole:
        is_decimal = False
    else:
        could_be_group = 0 < len(whole) <= 3 and whole[0] != "0"
        is_decimal = not could_be_group or (point_is_decimal and mark == ".")
    if not is_decimal:
        whole, fraction = digits, ""
    whole = whole.replace(".", ",")
    if not _WELL_GROUPED.fullmatch(whole):
        return None  # a date or a version
    return Decimal(f"{whole.replace(',', '') or 0}.{fraction}")


def _multiplied(amount: Decimal, factor: int, rest: str | None) -> Decimal:
    """`1万2` and `1万2千` are 12,000; `1万2800` is 12,800."""
    digits = (rest or "0").removesuffix("千")
    return amount * factor + int(digits) * (factor // 10 if len(digits) == 1 else 1)


def _trimmed(amount: Decimal) -> Decimal:
    """Without needless zeros, and never in exponent form."""
    return Decimal(int(amount)) if amount == int(amount) else amount.normalize()
