"""Whether the page offers the product for sale now."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple, cast

from catalog.rows import Availability
from crawler.extract.layout import Box, Layout
from crawler.extract.words import AVAILABILITY, LABELS, Role, label_key, phrases_of, says

_BEFORE, _AFTER = 12, 160  # texts around the title in which the buying block lies
_NOTICE_REACH = 40  # texts from the title within which words with no role may be a notice
_MAX_TEXT = 70
_MAX_SENTENCE = 180
_CONTROL = Role.BUTTON | Role.BUY
_UNSEEN = Role.HIDDEN | Role.SIDE | Role.CONDITIONAL
_NOT_LETTER = re.compile("[^a-z]")
_STATES: tuple[Availability, ...] = ("out_of_stock", "preorder", "in_stock")
_ANY_STOCK = phrases_of(*_STATES, "obtainable")  # one search rules out most texts
_NEGATED = re.compile(
    rf"{phrases_of('negation').pattern}(?: [^\W\d]+){{0,2}} "
    + phrases_of("obtainable", "in_stock").pattern
)
_NONE_LEFT = re.compile(r"(?<![\d.,-])0(?![\d.,-])")
_CART_ACTION = re.compile("cart|basket|panier|warenkorb|carrito|carrello", re.IGNORECASE)


class Stock(NamedTuple):
    state: Availability | None
    text: str  # the words that say so
    is_firm: bool  # sure enough to overrule markup
    buy_at: int | None  # the position of the buy button


class _Notice(NamedTuple):
    state: Availability
    text: str
    context: int


class _Button(NamedTuple):
    at: int
    text: str
    is_enabled: bool


def marked_availability(value: object) -> Availability | None:
    """The state that a markup value such as `https://schema.org/InStock` or `true` names."""
    if not isinstance(value, str | bool):
        return None
    text = str(value)[:200]
    known = AVAILABILITY.get(_NOT_LETTER.sub("", text.rstrip("/").rpartition("/")[2].lower()))
    return cast(Availability, known) if known else _state_said(text, is_stock_line=True)


@lru_cache(maxsize=8_192)
def _state_said(text: str, is_stock_line: bool = False) -> Availability | None:
    if not _ANY_STOCK.search(text.lower()):
        return None
    state = next((state for state in _STATES if says(state, text)), None)
    # A bare "Not available" is more often a spec's value than a notice.
    if (is_stock_line or text.count(" ") > 2) and _NEGATED.search(text.lower()):
        return "out_of_stock"
    if state == "in_stock" and says("awaited", text):
        return None
    return "out_of_stock" if state == "in_stock" and _NONE_LEFT.search(text) else state


def shown_stock(layout: Layout) -> Stock:
    button = _buy_button(layout)
    buy_at = button.at if button else None
    can_buy = bool(button and button.is_enabled)
    notices = list(_notices(layout, _MAX_TEXT if button else _MAX_SENTENCE))
    # Themes keep a notice for each state in every page, and hide all but one with a style sheet.
    is_unanimous = len({each.state for each in notices}) == 1
    for state, text, context in notices:
        if state == "out_of_stock" and can_buy and not _is_only_status(notices):
            continue
        if state == "in_stock":
            is_firm = can_buy and is_unanimous and bool(context & Role.STOCK)
        else:
            is_main = context & (Role.STOCK | _CONTROL) or state == "out_of_stock"
            is_firm = button is None and is_unanimous and bool(is_main) and not context & Role.PRICE
        return Stock(state, text, is_firm, buy_at)
    return Stock("in_stock" if can_buy else None, button.text if button else "", False, buy_at)


def _is_only_status(notices: list[_Notice]) -> bool:
    """Whether the page has a stock line, and nothing on it says that the product is there."""
    lines = [
        each.state
        for each in notices
        if each.context & Role.STOCK and not each.context & (Role.PRICE | Role.BUTTON)
    ]
    return lines == ["out_of_stock"] and all(each.state != "in_stock" for each in notices)


def _notices(layout: Layout, longest: int) -> Iterator[_Notice]:
    texts = layout.texts
    for at in layout.near_title(_BEFORE, _AFTER):
        text, owner = texts[at], layout.owners[at]
        context = owner.context
        if not 0 < len(text) <= longest or context & _UNSEEN or owner is layout.title:
            continue
        label, _, rest = text.replace("：", ":").partition(":")
        if (rest and label_key(label) in LABELS["stock"]) or (
            at and label_key(texts[at - 1]) in LABELS["stock"]
        ):
            context |= Role.STOCK
            if len(value := (rest or text).strip()) < 8 and _NONE_LEFT.match(value):
                yield _Notice("out_of_stock", text, context)
                continue
        is_line = bool(context & (Role.STOCK | _CONTROL))
        if not is_line and (layout.distance(at) >= _NOTICE_REACH or context & Role.LINK):
            continue
        state = _state_said(text, is_line)
        if state is None and _is_gone(layout, at):
            state = "out_of_stock"
        if not state or says("elsewhere", text) or not (is_line or _is_about_product(owner)):
            continue
        # A template that scripts have yet to fill in holds the words for every state.
        if not any("{{" in each for each in texts[max(0, at - 2) : at + 3]):
            yield _Notice(state, text, context)


def _is_gone(layout: Layout, at: int) -> bool:
    """Whether the text is a bare "Sold", or a notice that only its class gives away."""
    text, owner = layout.texts[at], layout.owners[at]
    if label_key(text) in LABELS["sold"]:
        # Beside a number it is a count of sales.
        return not any(each[:1].isdigit() for each in layout.texts[max(0, at - 1) : at + 2])
    # Sizes and colours that have run out carry such classes too.
    is_choice = owner.tag in ("li", "label", "a", "button") or not any(map(str.isspace, text))
    return bool(owner.roles & Role.GONE) and len(owner) == 1 and not is_choice


def _is_about_product(owner: Box) -> bool:
    """Whether the words are about the product, not one of its sizes or part of its story."""
    in_choice = any(box.tag in ("label", "td") for box in owner.upward(3))
    return not in_choice and not owner.context & (Role.DESCRIPTION | Role.FEE)


def _buy_button(layout: Layout) -> _Button | None:
    """The first that is enabled. Some layouts put the buying block ahead of the title."""
    for search in (
        _worded_buttons(layout, layout.near_title(-1, _AFTER), Role.LINK | _CONTROL),
        _wordless_buttons(layout),
        _worded_buttons(layout, layout.near_title(_AFTER, 0)[::-1], _CONTROL),
    ):
        disabled = None
        for button in search:
            if button.is_enabled:
                return button
            disabled = disabled or button
        if disabled:
            return disabled
    return None


def _worded_buttons(layout: Layout, positions: range, roles: int) -> Iterator[_Button]:
    for at in positions:
        text, context = layout.texts[at], layout.owners[at].context
        is_placed = context & roles or (at > layout.origin and layout.distance(at) < _NOTICE_REACH)
        if not is_placed or context & Role.HIDDEN or not 1 < len(text) <= _MAX_TEXT:
            continue
        if says("buy", text) and not _state_said(text):
            yield _Button(at, text, not context & Role.DISABLED)


def _wordless_buttons(layout: Layout) -> Iterator[_Button]:
    """Buy buttons that are inputs or pictures, or are worded in a language not listed."""
    for box in layout.boxes_near_title(-1, _AFTER):
        if box.tag not in ("input", "button", "a", "img") or box.context & Role.HIDDEN:
            continue
        if not layout.is_kept(box) or (len(box) and not _has_buying_role(box)):
            continue
        label = layout.line(box) or box.node.attrs.get("value") or box.node.attrs.get("alt") or ""
        if len(label) > _MAX_TEXT or _state_said(label) or says("awaited", label):
            continue
        if _has_buying_role(box) or says("buy", label):
            yield _Button(box.start, label or "buy button", not box.context & Role.DISABLED)


def _has_buying_role(box: Box) -> bool:
    """Whether it is named as a buy button, or submits a form to the cart."""
    if box.tag in ("a", "img"):
        return bool(box.roles & Role.BUY)
    kind = box.node.attrs.get("type")
    if box.roles & Role.BUY:
        return kind != "hidden"
    form = next((each for each in box.upward(6) if each.tag == "form"), None)
    action = form.node.attrs.get("action") if form and kind == "submit" else None
    return bool(action and _CART_ACTION.search(action))
