"""Label and value pairs from tables, definition lists and labelled lists."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from catalog.attributes import clean_spec
from catalog.currencies import PRICE_WORDS
from catalog.phrases import split_list
from crawler.extract.layout import Box, Layout, ancestry
from crawler.extract.words import LABELS, Role, label_key, says

MAX_SPECS = 400
MAX_LABEL = 60  # characters
MAX_VALUE = 1_000
_MAX_VALUE_TEXTS = 60
_MAX_HEADING = 40
_MAX_FIELDS = 20
_INLINE_PAIR = re.compile(r"([^:：]{1,40}?) ?(?:：|: |:(?=[^\d/])|(?<=\D):(?=\d)) ?(.+)")
_LINE_BREAK = re.compile(r"(?<=[,;，；、:：])\n|\n(?=[,;，；、(（])")
_HEADINGS = LABELS["spec_tab"] | LABELS["description"]
_NOT_SPECS = frozenset(split_list(PRICE_WORDS["list_before"])).difference(
    ["value", "normal", "list", "pvc"]  # these are also things that a product has, or is made of
) | {label for kind in ("not_specs", "stock", "price", "description") for label in LABELS[kind]}
_LETTER = re.compile(r"[^\W\d_]")
_SENTENCE = re.compile(r"[!?。！？，]|\. \w+ \w+|(?: \S+){6}")


class Pair(NamedTuple):
    label: str
    value: str
    at: int  # the label's position among the page's texts
    end: int
    group: Box  # the table or list that it belongs to
    section: str | None = None


def find_pairs(layout: Layout) -> list[Pair]:
    """Every labelled value on the page, in reading order."""
    pairs: list[Pair] = []
    taken = 0
    for box in layout.boxes:
        if box.end - box.start < 2 or box.start < taken or box.meet is box:
            continue
        found: list[Pair] = []
        if box.tag == "table":
            found = list(_table_pairs(layout, box))
        elif box.tag == "dl":
            found = list(_definition_pairs(layout, box))
        elif box.end - box.start <= _MAX_VALUE_TEXTS and _is_labelled_row(layout, box):
            label = box.children[0]
            found = [_pair(layout, label.start, label.end, box.end, _list_of(box))]
        if found:
            pairs += found
            taken = box.end
    pairs += _colon_pairs(layout, pairs)
    return sorted((pair for pair in pairs if _is_pair(pair)), key=lambda pair: pair.at)


def _is_pair(pair: Pair) -> bool:
    return bool(
        pair.value.strip("*")
        and pair.value[-1] not in ":："
        and len(pair.label) <= MAX_LABEL
        and _LETTER.search(pair.label)
        and not _SENTENCE.search(pair.label)
    )


def _pair(
    layout: Layout, at: int, middle: int, end: int, group: Box, section: str | None = None
) -> Pair:
    label = layout.between(at, middle).partition("\n")[0].rstrip(" :：\u200e\u200f")
    return Pair(label, _value(layout, middle, end), at, end, group, section)


def _value(layout: Layout, start: int, end: int) -> str:
    if end - start == 1:
        return layout.texts[start].lstrip(" :：\u200e")
    pieces = []
    for at in range(start, end):
        text, context = layout.texts[at], layout.owners[at].context
        # A pop-up inside the value explains it, whereas a hidden tab hides the label too.
        is_popup = context & ~layout.owners[start - 1].context & Role.HIDDEN
        if context & Role.LINK:
            text = "" if says("onward", text) else text.rstrip(">")
        if text and not is_popup:
            pieces += [layout.gaps[at], text]
    text = _LINE_BREAK.sub(" ", "".join(pieces).strip(" \n:：,，\u200e"))
    return text.replace("\n", "; ")


def _table_pairs(layout: Layout, table: Box) -> Iterator[Pair]:
    rows = [row for part in table.children for row in part.children if row.tag == "tr"]
    if len(table.node.css("table, h1")) > 1:
        return  # it lays out the page
    section: str | None = None
    held: Pair | None = None
    for row in rows:
        cells = row.children
        if (
            len(cells) > 1
            and cells[0].node.attrs.get("rowspan") not in (None, "1")
            and len(cells) % 2
        ):
            section, cells = layout.line(cells[0]), cells[1:]
        if len(cells) == 1:
            if held and _follows_empty_cell(cells[0]):
                more = _value(layout, cells[0].start, cells[0].end)
                held = held._replace(value=f"{held.value}; {more}".lstrip("; "), end=row.end)
            elif _spans_row(cells[0]) and len(heading := layout.line(cells[0])) <= _MAX_HEADING:
                section = heading
            continue
        if not _is_pair_row(layout, cells):
            if len(cells) > 2 and row is rows[0]:
                return  # a comparison or a size chart
            continue
        for label, value in zip(cells[::2], cells[1::2], strict=True):
            if held:
                yield held
            held = _pair(layout, label.start, label.end, value.end, table, section)
    if held:
        yield held


def _is_pair_row(layout: Layout, cells: list[Box]) -> bool:
    if not cells or len(cells) % 2 or cells[1].tag == "th":
        return False
    return len(cells) == 2 or all(
        cell.tag == "th" or cell.roles & Role.LABEL or layout.texts[cell.end - 1][-1:] in ":："
        for cell in cells[::2]
    )


def _follows_empty_cell(cell: Box) -> bool:
    before = cell.node.prev
    while before is not None and not before.is_element_node:
        before = before.prev
    return before is not None


def _spans_row(cell: Box) -> bool:
    after = cell.node.next
    while after is not None and not after.is_element_node:
        after = after.next
    return after is None or cell.tag == "th"


def _definition_pairs(layout: Layout, box: Box) -> Iterator[Pair]:
    entries = [
        each
        for child in box.children
        for each in (child.children if child.tag == "div" else [child])
    ]
    terms = [each for each in entries if each.tag == "dt"]
    if len(box.node.css("dl, table")) > 1:
        return  # its terms are headings over the real lists
    for term, following in zip(terms, [*terms[1:], None], strict=False):
        end = following.start if following else box.end
        if 0 < end - term.end <= _MAX_VALUE_TEXTS:
            yield _pair(layout, term.start, term.end, end, box if len(terms) > 1 else _list_of(box))


def _is_labelled_row(layout: Layout, box: Box) -> bool:
    """Whether the box is a label element followed by its value."""
    parts = box.children
    if not parts or parts[0].start != box.start or parts[0].end == box.end or len(parts[0]) > 2:
        return False
    first = parts[0]
    if first.context & (Role.BUTTON | Role.PRICE | Role.CHROME) or box.tag in ("ul", "ol", "tr"):
        return False
    if len(box) > 2 and label_key(layout.texts[box.start]) in _HEADINGS:
        return False  # a heading over the real list
    if len(parts) == 2 and first.roles & Role.LABEL and parts[1].roles & Role.VALUE:
        return len(parts[1].children) < 3 or parts[1].children[0].tag == "a"
    if not box.context & Role.SPECS or len(box) > 6 or layout.owners[box.start].context & Role.LINK:
        return False
    if len(first) > 1 or _INLINE_PAIR.fullmatch(layout.texts[box.start]):
        return False
    is_label = first.tag in ("b", "strong", "label", "h4", "h5") or first.roles & Role.LABEL
    is_unlike_value = len(parts) == 2 and (first.tag == "span" or box.tag == "li" or len(box) == 2)
    return bool(is_label or is_unlike_value) and not any(
        text[-1:] in (":", "：") for text in layout.texts[first.end : box.end]
    )


def _list_of(row: Box) -> Box:
    """The box that holds a row and its fellows, past any wrappers."""
    box = row
    for _ in range(4):
        if box.parent is None:
            break
        box = box.parent
        if len(box) > 2 * len(row) or box.tag in ("ul", "ol"):
            break
    return box


def _colon_pairs(layout: Layout, found: list[Pair]) -> Iterator[Pair]:
    """`Label: value`, in one text or in neighbouring ones."""
    texts = layout.texts
    taken = {at for pair in found for at in range(pair.at, pair.end)}
    for at, text in enumerate(texts):
        if (
            (":" not in text and "：" not in text)
            or at in taken
            or layout.owners[at] is layout.title
        ):
            continue
        if text[-1] in ":：" or text[0] in ":：":
            label_at = at - 1 if text[0] in ":：" else at
            if label_at < 0 or (text[-1] in ":：" and at + 1 == len(texts)):
                continue
            first = at + 1 if text[-1] in ":：" else at
            if first > at and texts[first][-1:] in (":", "："):
                continue  # the value is missing, and this is the next label
            row = layout.around(label_at, first)
            end = _line_end(layout, first, row.end)
            is_alone = (row.start, row.end) == (label_at, end)
            yield _pair(layout, label_at, label_at + 1, end, _list_of(row) if is_alone else row)
        elif (inline := _INLINE_PAIR.fullmatch(text)) and not layout.owners[at].context & Role.LINK:
            row = layout.owners[at]
            end = _line_end(layout, at, row.end)
            value = inline[2] + "".join(
                map(str.__add__, layout.gaps[at + 1 : end], texts[at + 1 : end])
            )
            yield Pair(inline[1], value, at, end, _list_of(row) if len(row) == end - at else row)


def _line_end(layout: Layout, first: int, limit: int) -> int:
    end = first + 1
    while end < min(limit, first + _MAX_VALUE_TEXTS) and layout.gaps[end] != "\n":
        if layout.texts[end][-1:] in (":", "："):
            break
        end += 1
    return end


def spec_sheet(layout: Layout, pairs: list[Pair]) -> tuple[dict[str, str], dict[str, str]]:
    """The product's specs by label, and the heading over each.

    A label that occurs under several headings is qualified by each: `Display Type`, `Battery Type`.
    """
    sizes = Counter(id(pair.group) for pair in pairs)
    # The labels of a form for writing a review look just like those of specs.
    forms = {each for node in layout.fields[:_MAX_FIELDS] for each in ancestry(node)}
    headings = [
        box for box in layout.boxes if box.roles & Role.HEADING and box.start > layout.origin
    ]
    label_positions = {pair.at for pair in pairs}
    headings = [box for box in headings if len(box) and box.start not in label_positions]
    starts = [box.start for box in headings]
    kept: dict[tuple[str, str], str] = {}
    for pair in pairs:
        if pair.group.node.mem_id in forms or not _is_spec(layout, pair, sizes[id(pair.group)]):
            continue
        section = pair.section
        if section is None and (above := bisect_right(starts, pair.at)):
            heading = headings[above - 1]
            if heading.end >= pair.group.start - 4:
                section = layout.texts[heading.start].rstrip(":：")
        section = section if section and len(section) <= _MAX_HEADING else ""
        if value := clean_spec(pair.value[:MAX_VALUE]):
            earlier = kept.setdefault((section, pair.label), value)
            if value not in earlier:
                kept[section, pair.label] = f"{earlier}; {value}"[:MAX_VALUE]
        if len(kept) == MAX_SPECS:
            break
    return _labelled(kept)


def _is_spec(layout: Layout, pair: Pair, fellows: int) -> bool:
    context = layout.owners[pair.at].context
    if pair.at < (layout.title.end if layout.title else 0) or context & (
        Role.PRICE | Role.FEE | Role.RATING | Role.BUTTON
    ):
        return False
    if context & (Role.SIDE | Role.CHROME) and not context & Role.SPECS:
        return False
    is_list = fellows > 1 or pair.group.tag == "table" or context & Role.SPECS
    return bool(is_list) and label_key(pair.label) not in _NOT_SPECS and pair.value != pair.label


def _labelled(kept: dict[tuple[str, str], str]) -> tuple[dict[str, str], dict[str, str]]:
    # A summary above the full sheet repeats its labels with no heading.
    headed = Counter(label for section, label in kept if section)
    distinct = Counter(label for label, _ in {(label, value) for (_, label), value in kept.items()})
    specs, sections = {}, {}
    for (section, label), value in kept.items():
        if not section and headed[label]:
            continue
        is_shared = headed[label] > 1 and distinct[label] > 1
        key = f"{section} {label}" if is_shared or (label in specs and section) else label
        specs[key] = value
        if section:
            sections[key] = section
    return specs, sections
