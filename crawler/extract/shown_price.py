"""The price that a shopper sees, and whether it overrules the markup's."""

import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from math import log2
from typing import NamedTuple

from catalog.prices import Mention, find_prices, has_currency_sign
from crawler.extract.layout import Layout
from crawler.extract.others import has_price_label
from crawler.extract.words import Role, phrases_of, says

PLAUSIBLE = 0.0  # the score from which an amount is taken for the price
CONVINCING = 3.0  # the score from which it shows a product page
OVERRULING = 4.0  # the score from which it overrules a price that only markup states
_MAX_CANDIDATES = 40
_SAME_BLOCK = 8  # texts between a price and its list price
_PER_REPEAT = 0.35
_AGAINST_FORMER = 0.7
_MAX_TAX = Decimal("1.3")
_MAX_BARE = 100_000_000  # a longer number with no currency is a code
_CENTS = re.compile(r"[.,]?\d\d(?!\d|[.,]\d| ?%)\D{0,5}")
_WHOLE = re.compile(r"\d[.,]?$")
_HAS_CENTS = re.compile(r"\d[.,]\d\d?$")
_LETTERS = re.compile(r"[^\W\d]")
_BULK_TIER = re.compile(
    r"(?:[2-9]|[1-9]\d{1,3}) ?(?:\+|or more|件以上)|[2-9]\d{0,3}[-–]\d{1,4} ?(?:pcs|件)"
)
_DIGIT = re.compile(r"\d")


class Locale(NamedTuple):
    currency: str | None
    language: str | None


class Shown(NamedTuple):
    amount: Decimal
    currency: str | None
    has_sign: bool
    at: int  # its position among the page's texts
    score: float
    is_struck: bool
    is_former: bool
    is_net: bool  # before tax
    text: str


def shown_prices(
    layout: Layout, money: list[int], locale: Locale, buy_at: int | None
) -> list[Shown]:
    """The amounts that could be the product's price or list price, best first."""
    nearest = sorted(
        (at for at in money if layout.texts[at]), key=lambda at: _distance(layout, at, buy_at)
    )[:_MAX_CANDIDATES]
    found, taken = [], 0
    for at in sorted(nearest):
        if at < taken:
            continue
        written, start, taken = _assemble(layout, at, taken)
        if start and _BULK_TIER.fullmatch(layout.texts[start - 1]):
            continue
        text = _with_wording(layout, written, start, taken)
        context = layout.owners[at].context
        is_labelled = has_price_label(text)
        context |= Role.PRICE * is_labelled
        mentions = _mentions(text, locale)
        for earlier, mention in zip([None, *mentions], mentions, strict=False):
            # Of a range, the price is the lower end.
            if earlier and earlier.role == "price" and _is_range(text, earlier, mention):
                continue
            is_bare = not mention.has_sign and (
                len(_LETTERS.findall(written)) > 6 or mention.amount > _MAX_BARE
            )
            if mention.role == "other" or not mention.amount or is_bare:
                continue
            if not mention.has_sign and not context & Role.PRICE:
                continue
            own = 0
            for box in layout.owners[at].upward(3):
                own |= box.roles if len(box) <= taken - start + 1 else 0
            is_struck = bool(own & Role.STRUCK)
            is_former = is_struck or mention.role == "list" or bool(own & Role.FORMER)
            score = (
                _placement(layout, at, buy_at)
                + _styling(context, own)
                + 1.5 * is_labelled
                + (2.0 if mention.has_sign else -1.0)
                - 3.0 * is_struck
                - _AGAINST_FORMER * is_former
                - min(4.0, max(0, len(_LETTERS.findall(written)) - 12) / 5)
            )
            is_net = bool(own & Role.NET) or says("before_tax", text)
            found.append(Shown(*mention[:3], at, score, is_struck, is_former, is_net, text))
    payable = [each for each in found if not _is_before_tax(each, found)]
    return sorted(_compared(payable), key=lambda each: -each.score)


def _is_range(text: str, low: Mention, high: Mention) -> bool:
    between = text[low.start : high.start].rstrip()
    return low.amount < high.amount and between.endswith(("-", "–", "~", "～", "至", " to"))


def _compared(prices: list[Shown]) -> Iterator[Shown]:
    """The prices, corrected by what the other mentions of the same amount say."""
    places = Counter(amount for amount, _ in {(each.amount, each.at) for each in prices})
    formers = {(each.amount, each.at) for each in prices if each.is_former}
    for each in prices:
        # A list price is often given twice: in words for screen readers, then as a bare amount.
        if (each.amount, each.at - 1) in formers and _is_unworded(each) and not each.is_former:
            yield each._replace(is_former=True, score=each.score - _AGAINST_FORMER)
        elif each.is_former:
            yield each
        else:  # A page repeats its own price, in a second layout or a sticky bar.
            yield each._replace(score=each.score + _PER_REPEAT * min(2, places[each.amount] - 1))


def _is_before_tax(price: Shown, all_shown: list[Shown]) -> bool:
    """Whether this is the net twin of a price beside it."""
    if not price.is_net:
        return False
    # "Ex tax: 80" is a note under the price, however that is styled. "80 ex tax" may be the price.
    is_note = phrases_of("before_tax").match(price.text.lower())
    return any(
        _is_reduction(each, price) and each.amount < price.amount * _MAX_TAX
        for each in all_shown
        if not each.is_net and (is_note or not each.is_struck)
    )


@lru_cache(maxsize=4_096)
def _mentions(text: str, locale: Locale) -> list[Mention]:
    return find_prices(text, currency_hint=locale.currency, language=locale.language)


def _distance(layout: Layout, at: int, buy_at: int | None) -> int:
    """Texts from the title, or from a buying block that stands ahead of it."""
    if buy_at is not None and at <= buy_at < layout.origin:
        return min(layout.distance(at), 2 * _SAME_BLOCK + buy_at - at)
    return layout.distance(at)


def _placement(layout: Layout, at: int, buy_at: int | None) -> float:
    shared_block = len(layout.owners[at].meet)
    score = 4.0 - 0.6 * log2(1 + _distance(layout, at, buy_at)) - 0.25 * log2(1 + shared_block)
    if layout.title and layout.title.start <= at < layout.title.end:
        score -= 4.0  # "Gifts under $50"
    if buy_at is not None and buy_at + 4 < at < layout.origin:
        score -= 1.5  # what follows a buying block that leads the page: extras and other sellers
    return score + (1.0 if buy_at is not None and -4 <= buy_at - at <= 25 else 0.0)


def _styling(context: int, own: int) -> float:
    return (
        2.5 * bool(context & Role.PRICE)
        + 0.7 * bool(own & Role.CURRENT)
        - 4.0 * bool(own & Role.FEE)
        - 1.5 * bool(context & Role.FEE)
        - 3.0 * bool(context & Role.HIDDEN)
        - 1.5 * bool(context & Role.SIDE)
        - 1.0 * bool(context & (Role.LINK | Role.CHROME))
        - 2.0 * bool(context & Role.DESCRIPTION and not context & Role.PRICE)
    )


def _assemble(layout: Layout, at: int, taken: int) -> tuple[str, int, int]:
    """An amount whose sign, whole part and cents are separate elements, and the texts it spans."""
    texts = layout.texts
    text, start, end = texts[at], at, at + 1

    def is_close(other: int) -> bool:
        return taken <= other < len(texts) and len(layout.around(*sorted((at, other)))) <= 10

    def is_sign(other: int) -> bool:
        word = texts[other]
        return len(word) <= 5 and has_currency_sign(word) and not _DIGIT.search(word)

    def ends_amount(sign: int) -> bool:
        """Whether a sign closes this amount, rather than opening the next on a new line."""
        is_joined_on = layout.gaps[sign + 1 : sign + 2] == [""] and layout.gaps[sign] == "\n"
        return is_sign(sign) and not is_joined_on and not _LETTERS.match(text[-1])

    if not has_currency_sign(text) and is_close(at - 1) and is_sign(at - 1):
        text, start = f"{texts[at - 1]} {text}", at - 1
    if _WHOLE.search(text) and not _HAS_CENTS.search(text):
        mark = is_close(end) and texts[end] in (".", ",", "€")
        cents = end + mark
        if is_close(cents) and _CENTS.fullmatch(texts[cents]) and _are_cents(layout, at, cents):
            sign = texts[end].strip(".,") if mark else ""
            text = f"{text.rstrip('.,')}.{texts[cents].lstrip('.,')} {sign}".rstrip()
            end = cents + 1
    if is_close(end) and (texts[end][:1] in ("万", "萬") or (start == at and ends_amount(end))):
        text, end = f"{text} {texts[end]}", end + 1
    return text, start, end


def _are_cents(layout: Layout, whole: int, cents: int) -> bool:
    texts = layout.texts
    if layout.owners[cents].context & Role.CENTS or texts[cents][0] in ".,":
        return True
    if texts[cents - 1][-1] in ".,":
        return True
    # With no mark at all, two digits are cents only in a box that holds nothing else.
    struck = (layout.owners[whole].context ^ layout.owners[cents].context) & Role.STRUCK
    return not struck and len(texts[cents]) == 2 and len(layout.around(whole, cents)) <= 4


def _with_wording(layout: Layout, text: str, start: int, end: int) -> str:
    """The amount with the label before it and the words after it, where those are its own."""
    texts = layout.texts
    label = texts[start - 1] if start else ""
    if label in (":", "：") and start > 1:
        label = texts[start - 2] + label
    is_sign = len(label) <= 4 and has_currency_sign(label)
    if label and len(label) <= 40 and not _DIGIT.search(label[-3:]) and not is_sign:
        box = layout.around(start - 1, start)
        is_own = box.start == start - 1 and box.end <= end + 1
        if box.meet is not box and (is_own or label[-1] in ":：" or len(label) <= 4):
            text = f"{label} {text}"
    after = texts[end] if end < len(texts) else ""
    if after and not _DIGIT.search(after[:1]) and not has_currency_sign(after):
        is_own = layout.gaps[end] != "\n" and layout.around(end - 1, end).end == end + 1
        if after[0] == "/" or (is_own and len(after) <= 20):
            text = f"{text} {after}"
    return text


def best_price(shown: list[Shown], marked: Decimal | None) -> Shown | None:
    """The visible amount to report. None leaves the markup's price, if there is one, standing."""
    if not shown:
        return None
    best = _after_reduction(shown)
    if marked is None:
        return best if best.score >= PLAUSIBLE else None
    same = [each for each in shown if each.amount == marked]
    if not same:
        return best if best.score >= OVERRULING and best.has_sign and not best.is_struck else None
    is_stale = any(
        _is_reduction(each, best)
        and (each.is_former or (best.score > each.score and _is_unworded(best)))
        for each in same
    )
    return best if is_stale and best.score >= PLAUSIBLE else same[0]


def _after_reduction(shown: list[Shown]) -> Shown:
    """The best amount, or the lower one beside it that has replaced it."""
    best = shown[0]
    for each in shown:
        if _is_reduction(best, each) and not each.is_former:
            gap = best.score - each.score
            if gap < 3.0 if best.is_former else gap < 1.0 and _is_unworded(each):
                return each
    return best


def _is_unworded(price: Shown) -> bool:
    return price.has_sign and len(_LETTERS.findall(price.text)) <= 4


def list_price(shown: list[Shown], price: Shown) -> Decimal | None:
    return next(
        (each.amount for each in shown if each.is_former and _is_reduction(each, price)), None
    )


def _is_reduction(before: Shown, after: Shown) -> bool:
    return (
        abs(before.at - after.at) <= _SAME_BLOCK
        and before.amount / (10 if before.is_former else 2) < after.amount < before.amount
        and (before.currency == after.currency or not (before.has_sign and after.has_sign))
    )
