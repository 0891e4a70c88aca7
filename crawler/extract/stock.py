"""Whether the page offers the product for sale now."""

import re
from typing import NamedTuple, cast

from catalog.rows import Availability
from crawler.extract.layout import Layout
from crawler.extract.words import AVAILABILITY, Role, says

_BEFORE, _AFTER = 12, 160  # texts around the title in which the buying block lies
_MAX_TEXT = 70
_NOT_LETTER = re.compile("[^a-z]")
_STATES: tuple[Availability, ...] = ("out_of_stock", "preorder", "in_stock")


class Stock(NamedTuple):
    state: Availability | None
    text: str  # the words that say so
    is_firm: bool  # sure enough to overrule markup
    buy_at: int | None  # the position of the buy button


def marked_availability(value: object) -> Availability | None:
    """The state that a markup value such as `https://schema.org/InStock` or `true` names."""
    if not isinstance(value, str | bool):
        return None
    text = str(value)[:200]
    known = AVAILABILITY.get(_NOT_LETTER.sub("", text.rpartition("/")[2].lower()))
    return cast(Availability, known) if known else _state_said(text)


def _state_said(text: str) -> Availability | None:
    return next((state for state in _STATES if says(state, text)), None)


def shown_stock(layout: Layout) -> Stock:
    buy_at, buy_text, can_buy = None, "", False
    said: list[tuple[Availability, str, int]] = []
    for at in layout.near_title(_BEFORE, _AFTER):
        text, owner = layout.texts[at], layout.owners[at]
        context = owner.context
        if not 1 < len(text) <= _MAX_TEXT or context & Role.HIDDEN or owner is layout.title:
            continue
        is_control = context & (Role.BUTTON | Role.BUY | Role.LINK)
        if not (is_control or context & Role.STOCK or at < layout.origin + 40):
            continue
        state = _state_said(text)
        if state and not says("elsewhere", text):
            if _is_status(layout, at):
                said.append((state, text, context))
        elif not can_buy and at > layout.origin and says("buy", text):
            buy_at, buy_text, can_buy = at, text, not context & Role.DISABLED
    if buy_at is None:
        buy_at, buy_text, can_buy = _wordless_button(layout)

    for state, text, context in said:
        is_main = bool(context & (Role.STOCK | Role.BUTTON | Role.BUY))
        # Themes keep a "Sold out" badge in every page and hide it with a style sheet.
        if state == "out_of_stock" and can_buy and not _is_only_status(said):
            continue
        return Stock(state, text, is_main and buy_at is None and state != "in_stock", buy_at)
    return Stock("in_stock" if can_buy else None, buy_text, False, buy_at)


def _is_only_status(said: list[tuple[Availability, str, int]]) -> bool:
    """Whether the page has a stock line, and nothing on it says that the product is there."""
    lines = [
        state for state, _, context in said if context & Role.STOCK and not context & Role.PRICE
    ]
    return lines == ["out_of_stock"] and all(state != "in_stock" for state, _, _ in said)


def _is_status(layout: Layout, at: int) -> bool:
    """Whether the words are about the product, not one of its sizes or a link to other pages."""
    context = layout.owners[at].context
    if context & (Role.STOCK | Role.BUTTON | Role.BUY):
        return not context & Role.SIDE
    in_choice = any(box.tag in ("label", "td") for box in layout.owners[at].upward(3))
    return not in_choice and not context & (Role.LINK | Role.SIDE | Role.DESCRIPTION)


def _wordless_button(layout: Layout) -> tuple[int | None, str, bool]:
    """A buy button that is an input or a picture, or is worded in a language not listed."""
    for box in layout.boxes:
        if not layout.origin < box.start <= layout.origin + _AFTER or box.context & Role.HIDDEN:
            continue
        if box.tag not in ("input", "button", "a", "img") or not _is_kept(layout, box.start):
            continue
        label = layout.line(box) or box.node.attrs.get("value") or box.node.attrs.get("alt") or ""
        if len(label) > _MAX_TEXT or not (box.roles & Role.BUY or (not len(box) and says("buy", label))):
            continue
        if not _state_said(label):
            return box.start, label or "buy button", not box.context & Role.DISABLED
    return None, "", False


def _is_kept(layout: Layout, at: int) -> bool:
    return bool(layout.texts[at - 1])
