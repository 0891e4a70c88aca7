"""The descriptive fields that the visible page gives: codes, picture, rating and text."""

import re
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from selectolax.lexbor import LexborNode

from crawler.extract.claims import MAX_DESCRIPTION
from crawler.extract.layout import Box, Layout
from crawler.extract.page import Page
from crawler.extract.specs import Pair
from crawler.extract.title import likeness, words_of
from crawler.extract.words import ADDRESSES, LABELS, Role, label_key, says

_MAX_IMAGES = 40
_DESCRIPTION_REACH = 250  # texts from the title
_CODE = re.compile(
    r"#? ?((?=[A-Za-z_./-]*[0-9])[A-Za-z0-9][A-Za-z0-9_./-]{1,39})(?<![./-])(?: ?[|,;(].*)?"
)
_LABELLED_CODE = re.compile(r"(\D{2,30}?)[ :#.]+([A-Za-z_-]*[0-9][A-Za-z0-9_./-]{2,39})")
_WORDED_CODE = re.compile(r"(?:\D{2,20}[:：] ?)?(\S*[0-9]\S*)(?: [A-Z]?[^\W\dA-Z]{3,}\D*)?")
_PATH_ID = re.compile(r"(?<![0-9])[0-9]{5,}(?![0-9])|(?<=/)(?=[A-Z]*[0-9])[A-Z0-9]{8,14}(?=/|$)")
_OUT_OF_FIVE = re.compile(
    r"([0-5](?:[.,][0-9]{1,2})?) ?(?:(?:/|out of|von|sur|de|su|из) ?5\b|stars?\b)"
)
_BARE_RATING = re.compile(r"[0-5][.,][0-9]{1,2}")
_HEADINGS = LABELS["description"] | LABELS["spec_tab"]
_STAR_WORDS = {"one": 1.0, "two": 2.0, "three": 3.0, "four": 4.0, "five": 5.0}
_IMAGE_SOURCES = (
    "data-zoom-image",
    "data-large_image",
    "data-src",
    "data-original",
    "data-lazy-src",
    "src",
)
_DECORATION = re.compile(
    r"logo|icon|sprite|badge|banner|placeholder|loading|blank|spacer|qrcode|\.svg|\.gif"
)


class ShownSku(NamedTuple):
    at: int
    code: str
    label: str


def labelled(pairs: list[Pair], kind: str) -> list[Pair]:
    """The pairs with a label of that kind, or with two such: `Make/Manufacturer`."""
    labels = LABELS[kind]
    return [
        pair
        for pair in pairs
        if label_key(pair.label) in labels
        or ("/" in pair.label and labels.issuperset(map(label_key, pair.label.split("/"))))
    ]


def shown_sku(layout: Layout, pairs: list[Pair]) -> ShownSku | None:
    """The shop's code for the product, and the label that it stands under."""
    found = [
        (pair.at, code[1], pair.label)
        for pair in labelled(pairs, "sku")
        if (code := _CODE.fullmatch(pair.value))
    ]
    texts = layout.texts
    for at in layout.near_title(15, 120):
        text = texts[at]
        if not 1 < len(text) <= 60:
            continue
        if label_key(text) in LABELS["sku"]:
            if at + 1 < len(texts) and (code := _CODE.fullmatch(texts[at + 1])):
                found.append((at, code[1], text))
        elif (both := _LABELLED_CODE.fullmatch(text)) and label_key(both[1]) in LABELS["sku"]:
            found.append((at, both[2], both[1]))
        elif layout.owners[at].roles & Role.SKU and (code := _CODE.fullmatch(text)):
            found.append((at, code[1], "SKU"))
    nearest = min(found, key=lambda each: abs(each[0] - layout.origin), default=None)
    return ShownSku(*nearest) if nearest else None


def address_sku(url: str) -> str | None:
    """The product's number in its address."""
    parts = urlsplit(url)
    query = {re.sub("[-_]", "", key.lower()): value for key, value in parse_qsl(parts.query)}
    for key in ADDRESSES["id_parameters"]:
        if code := _CODE.fullmatch(query.get(key, "")):
            return code[1]
    numbers: list[str] = _PATH_ID.findall(parts.path)
    return max(reversed(numbers), key=len, default=None)


def form_sku(layout: Layout) -> str | None:
    """The code that the buying form would submit, if all its fields agree on one."""
    codes = set()
    for box in layout.boxes_near_title(0, 120):
        if box.tag in ("input", "button", "form") and layout.is_kept(box):
            given = box.node.attributes
            is_named = (given.get("name") or "").lower() in ("sku", "product_sku", "productsku")
            written = given.get("data-sku") or given.get("data-product-sku")
            if code := _CODE.fullmatch(written or (is_named and given.get("value")) or ""):
                codes.add(code[1])
    return codes.pop() if len(codes) == 1 else None


def without_words(code: str) -> str:
    """A code without the words that some shops put before or after it."""
    found = _WORDED_CODE.fullmatch(code)
    return found[1] if found else code


def shown_rating(layout: Layout) -> float | None:
    for box in layout.boxes_near_title(3, 15):
        if box.roles & Role.RATING and len(box) <= 4:
            if len(box) and not layout.texts[box.start]:
                continue
            attributes = box.node.attributes
            text = layout.line(box)
            told = f"{attributes.get('aria-label') or attributes.get('title') or ''} {text}"
            found = _OUT_OF_FIVE.search(told.lower())
            number = found[1] if found else attributes.get("data-rating") or text
            if found or _BARE_RATING.fullmatch(number):
                return min(5.0, float(number.replace(",", "."))) or None
            for word in (attributes.get("class") or "").lower().split():
                if word in _STAR_WORDS:
                    return _STAR_WORDS[word]
    return None


def shown_image(page: Page, layout: Layout, name: str) -> str | None:
    words = words_of(name)
    images = [box for box in layout.boxes if box.tag == "img"]
    images.sort(key=lambda box: abs(box.start - layout.origin))
    best, best_score = None, -1.5
    for box in images[:_MAX_IMAGES]:
        source = _image_source(box.node)
        if source is None or (
            box.parent and len(box.parent) and not layout.texts[box.parent.start]
        ):
            continue
        attributes = box.node.attributes
        width = attributes.get("width") or ""
        score = (
            3 * likeness(words_of(attributes.get("alt") or ""), words)
            + bool(box.context & Role.GALLERY)
            - 3 * bool(_DECORATION.search(f"{source} {attributes.get('class')}".lower()))
            - 3 * (width.isdecimal() and len(width) < 3)
            - min(3.0, abs(box.start - layout.origin) / 25)
        )
        if score > best_score:
            best, best_score = source, score
    return page.absolute(best)


def _image_source(image: LexborNode) -> str | None:
    attributes = image.attributes
    from_set = (attributes.get("srcset") or "").strip().partition(" ")[0]
    sources = (*map(attributes.get, _IMAGE_SOURCES), from_set)
    return next((each for each in sources if each and not each.startswith("data:")), None)


def shown_description(layout: Layout, name: str) -> str | None:
    """The text under a description heading, or in a box named as the description."""
    best, taken = "", 0
    words = {word for word in words_of(name) if len(word) > 2} or words_of(name)
    telling = Role.HEADING | Role.DESCRIPTION | Role.LABEL
    for box in (box for box in layout.boxes if box.roles & telling):
        if box.start < taken or not len(box) or box.meet is box or box.start < layout.origin:
            continue
        if len(box) == 1:
            if label_key(layout.texts[box.start]) in LABELS["description"]:
                box = _following(box) or box
            elif not box.roles & Role.DESCRIPTION:
                continue
        elif not box.roles & Role.DESCRIPTION:
            continue
        if not box.context & (Role.SIDE | Role.FEE | Role.CHROME):
            text, taken = _prose(layout, box), box.end
            # Far down the page, a description is as likely to be an advertisement's.
            is_own = layout.distance(box.start) < _DESCRIPTION_REACH or words & words_of(text)
            best = max(best, text, key=len) if is_own else best
    return best[:MAX_DESCRIPTION] if len(best) >= 20 else None


def first_paragraph(layout: Layout) -> str | None:
    for at in layout.near_title(0, 40):
        box = layout.owners[at]
        is_prose = box.tag == "p" and not box.context & (
            Role.PRICE | Role.FEE | Role.STOCK | Role.HIDDEN
        )
        if is_prose and len(text := _prose(layout, box)) >= 40:
            return text[:MAX_DESCRIPTION]
    return None


def _following(heading: Box) -> Box | None:
    for box in heading.upward(4):
        if box.parent and box.parent.end > heading.end:
            return next((each for each in box.parent.children if each.start >= heading.end), None)
    return None


def _prose(layout: Layout, box: Box) -> str:
    lines = layout.between(box.start, box.end)[: 2 * MAX_DESCRIPTION].split("\n")
    return " ".join(
        line
        for line in lines
        if len(line) > 120 or not (says("boilerplate", line) or label_key(line) in _HEADINGS)
    ).strip()
