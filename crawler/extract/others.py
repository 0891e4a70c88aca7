"""Finding the other products on a page, whose prices and buttons must not be taken for its own."""

import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from catalog.prices import has_currency_sign
from crawler.extract.layout import Box, Layout
from crawler.extract.words import LABELS, Role, label_key, says

MAX_PRICE_TEXT = 90  # characters; a longer text is prose
_MAX_CARD_TEXTS = 60
_MAX_CARD_DEPTH = 12
_SECTION_LEAD = 200  # texts in which a section of other products shows a link or a price
_LABEL_REACH = 60  # texts after the title
_LABEL_END = re.compile(r"[:：\d$€£¥￥]")
_DIGIT = re.compile(r"\d")
_NAME = re.compile(r"[^\W\d]{2}")


class Card(NamedTuple):
    start: int
    end: int


@lru_cache(maxsize=8_192)
def has_price_label(text: str) -> bool:
    return label_key(_LABEL_END.split(text, 1)[0]) in LABELS["price"]


def money_texts(layout: Layout) -> list[int]:
    """The positions of the texts that may hold an amount of money."""
    texts, owners = layout.texts, layout.owners
    signs = {
        at
        for at, text in enumerate(texts)
        # A sign counts alone or with its amount, and most texts are neither.
        if len(text) <= MAX_PRICE_TEXT
        and (len(text) <= 5 or _DIGIT.search(text))
        and has_currency_sign(text)
    }
    beside = {at + step for at in signs if len(texts[at]) <= 5 for step in (-1, 1)}
    for at in layout.near_title(0, _LABEL_REACH):
        if len(texts[at]) < 30 and has_price_label(texts[at]):
            beside.update((at, at + 1, at + 2))  # the colon may be a text of its own
    return [
        at
        for at, text in enumerate(texts)
        if (at in signs or at in beside or owners[at].context & Role.PRICE)
        and len(text) <= MAX_PRICE_TEXT
        and _DIGIT.search(text)
    ]


def find_cards(layout: Layout, money: list[int]) -> list[Card]:
    """Boxes that repeat, each with a price and a link of its own to another page."""
    alike: dict[tuple[int, str, str], dict[int, Box]] = defaultdict(dict)
    for at in money:
        for depth, box in enumerate(layout.owners[at].upward(_MAX_CARD_DEPTH)):
            if len(box) > _MAX_CARD_TEXTS:
                break
            if len(box) > 1 and box.parent:
                # Cards are siblings, or cousins where a grid is cut into rows.
                family = box.parent.parent or box.parent
                first_class = (box.node.attrs.get("class") or "").strip().partition(" ")[0]
                alike[id(family), box.tag, first_class or str(depth)][id(box)] = box
    cards: set[Card] = set()
    for group in alike.values():
        if len(group) < 2:
            continue
        linked = {link: box for box in group.values() if (link := _card_link(layout, box))}
        if len(linked) >= 2 and 2 * len(linked) > len(group) and _are_cards(linked):
            cards.update(Card(box.start, box.end) for box in group.values())
    outermost: list[Card] = []
    for card in sorted(cards, key=lambda card: (card.end, -card.start)):
        if not outermost or card.start >= outermost[-1].end:
            outermost.append(card)
    return outermost


def _are_cards(linked: dict[str, Box]) -> bool:
    # Two linked rows with amounts may be price and postage; two with pictures are products.
    pictured = sum(box.node.css_first("img") is not None for box in linked.values())
    if pictured == len(linked):
        return True
    boxes = list(linked.values())
    return len(boxes) > 2 and (boxes[0].tag in ("li", "tr", "article") or len(boxes) > 3)


def _card_link(layout: Layout, box: Box) -> str | None:
    if not any(map(_NAME.search, layout.texts[box.start : box.end])):
        return None
    for link in box.node.css("a[href]"):
        target = link.attrs.get("href") or "#"
        if not target.startswith(("#", "javascript:", "?")):
            return target
    return None


def set_aside_sections(layout: Layout) -> None:
    """Blanks what stands under headings such as "You may also like"."""
    for box in layout.boxes:
        if not box.roles & Role.HEADING or box.start <= layout.origin or not 0 < len(box) <= 3:
            continue
        heading = layout.line(box)
        if not heading or len(heading) > 60 or not says("others", heading):
            continue
        section = box
        for above in box.upward(5):
            if above.start < box.start:
                break
            section = above
        end = section.end
        if len(section) <= len(box) + 1 and section.parent:
            # A heading with no wrapper of its own governs the box that follows it.
            following = next((each for each in section.parent.children if each.start >= end), None)
            if following and following.meet is not following:
                end = following.end
        owners = layout.owners[box.end : min(end, box.end + _SECTION_LEAD)]
        if any(owner.context & (Role.LINK | Role.PRICE) for owner in owners):
            layout.set_aside(section.start, end)
