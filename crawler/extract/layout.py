"""The visible page as a flat list of texts, and the boxes that hold them.

One walk builds it, and never enters navigation, recommendations or reviews. After that, every
question about the page is a slice of a list.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from crawler.extract.words import Role, roles_named

MAX_BOXES = 30_000  # elements read; what follows them is ignored
_REPEAT_REACH = 120  # texts after the title

_UNSEEN = frozenset(
    {"script", "style", "noscript", "template", "svg", "iframe", "select", "textarea", "footer"}
    | {"link", "meta", "source", "video", "object", "canvas", "-comment", None}
)
_INLINE = frozenset(
    {"a", "abbr", "b", "bdi", "big", "code", "del", "em", "font", "i", "img", "ins", "label"}
    | {"mark", "s", "small", "span", "strike", "strong", "sub", "sup", "time", "u", "wbr"}
)
_TAG_ROLES = {
    **dict.fromkeys(("del", "s", "strike"), Role.STRUCK),
    **dict.fromkeys(("header", "nav"), Role.CHROME),
    **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6", "caption", "summary"), Role.HEADING),
    "a": Role.LINK,
    "aside": Role.SIDE,
    "button": Role.BUTTON,
    "dialog": Role.HIDDEN,
    "ins": Role.CURRENT,
    "label": Role.LABEL,
    "sup": Role.CENTS,
}
_ATTRIBUTE_ROLES = {
    **dict.fromkeys(("v-if", "v-else", "v-else-if", "v-show", "x-show"), Role.CONDITIONAL),
    "hidden": Role.HIDDEN,
    "disabled": Role.DISABLED,
}
_NAMING = frozenset(("class", "id", "itemprop", "data-testid", "data-test"))
_HIDING_STYLE = re.compile(r"display: ?none|visibility: ?hidden")


class Box:
    """An element. It holds `texts[start:end]`."""

    __slots__ = ("children", "context", "end", "meet", "node", "parent", "roles", "start", "tag")

    def __init__(self, node: LexborNode, tag: str, roles: int, start: int, parent: "Box | None"):
        self.node = node
        self.tag = tag
        self.roles = roles
        self.start = self.end = start
        self.parent = parent
        self.children: list[Box] = []  # those with text
        # Its roles and those of the boxes around it, short of the first that holds the title.
        self.context: int = 0 if parent is None else roles | parent.context
        # The smallest box that holds both it and the title.
        self.meet: Box = self if parent is None else parent.meet

    def __len__(self) -> int:
        return self.end - self.start

    def __bool__(self) -> bool:
        return True

    def upward(self, steps: int) -> Iterator["Box"]:
        """This box and those around it, short of the first that holds the title."""
        box: Box | None = self
        while box is not None and box.meet is not box and steps:
            yield box
            box, steps = box.parent, steps - 1


class Layout:
    def __init__(self, body: LexborNode, title: LexborNode | None) -> None:
        self.texts: list[str] = []  # in reading order, each on one line and not empty
        self.gaps: list[str] = []  # what stands before each text: "", " " or "\n"
        self.owners: list[Box] = []  # the innermost box of each text
        self.boxes: list[Box] = []  # in reading order
        self.fields: list[LexborNode] = []  # where a visitor may write
        self.title: Box | None = None
        self._walk(body, title)
        self.origin = self.title.start if self.title else 0
        self._anchors = [self.origin, *self._title_repeats()]
        self._starts = [box.start for box in self.boxes]

    def _title_repeats(self) -> list[int]:
        """Responsive themes give the title twice: over the gallery, and over the price."""
        if not self.title or not len(self.title):
            return []
        name = self.texts[self.origin]
        return [
            at
            for at in self.near_title(-1, _REPEAT_REACH)
            if self.texts[at] == name
            and self.owners[at].context & (Role.HEADING | Role.HIDDEN) == Role.HEADING
        ][:2]

    def distance(self, at: int) -> int:
        """Texts from the title. What belongs to it follows it far more often than it precedes."""
        if at < self.origin:
            return 3 * (self.origin - at)
        return at - self._anchors[bisect_right(self._anchors, at) - 1]

    def _walk(self, body: LexborNode, title: LexborNode | None) -> None:
        texts, gaps, owners, boxes = self.texts, self.gaps, self.owners, self.boxes
        spine = ancestry(title)
        title_id = title.mem_id if title else 0
        unwanted = Role.ASIDE | Role.CHROME
        box = Box(body, "body", 0, 0, None)
        gap, room = "\n", MAX_BOXES
        pending = [body.iter(include_text=True)]
        while pending:
            for node in pending[-1]:
                tag = node.tag
                if tag == "-text":
                    raw = node.text_content
                    if not raw or raw.isspace():
                        gap = gap or " "
                    elif room > 0:
                        text = " ".join(raw.split())
                        texts.append(text)
                        gaps.append(gap or (" " if raw[0] != text[0] else ""))
                        owners.append(box)
                        gap = " " if raw[-1] != text[-1] else ""
                    continue
                if tag is None or tag in _UNSEEN or room <= 0:
                    if tag == "textarea":
                        self.fields.append(node)
                    continue
                roles = _TAG_ROLES.get(tag, 0)
                if attributes := node.attributes:
                    roles |= _roles_of(attributes)
                on_spine = box.meet is box and node.mem_id in spine
                if roles & unwanted and not on_spine:
                    continue
                box = Box(node, tag, roles, len(texts), box)
                boxes.append(box)
                room -= 1
                if on_spine:
                    box.context, box.meet = 0, box
                    if node.mem_id == title_id:
                        self.title, unwanted = box, Role.ASIDE
                if tag not in _INLINE:
                    gap = "\n"
                pending.append(node.iter(include_text=True))
                break
            else:
                pending.pop()
                box.end = len(texts)
                if box.tag not in _INLINE:
                    gap = "\n"
                if box.parent is not None:
                    if box.end > box.start:
                        box.parent.children.append(box)
                    box = box.parent

    def between(self, start: int, end: int) -> str:
        """The texts from `start` up to `end`, with a line break between blocks."""
        if end - start == 1:
            return self.texts[start]
        return "".join(map(str.__add__, self.gaps[start:end], self.texts[start:end])).lstrip()

    def line(self, box: Box) -> str:
        return self.between(box.start, box.end).replace("\n", " ")

    def near_title(self, before: int, after: int) -> range:
        return range(max(0, self.origin - before), min(len(self.texts), self.origin + after))

    def boxes_near_title(self, before: int, after: int) -> list[Box]:
        """The boxes that open in that stretch of texts, or just after it."""
        first = bisect_left(self._starts, self.origin - before)
        return self.boxes[first : bisect_right(self._starts, self.origin + after)]

    def around(self, first: int, last: int) -> Box:
        """The smallest box that holds both texts."""
        box = self.owners[first]
        while box.end <= last and box.parent is not None:
            box = box.parent
        return box

    def set_aside(self, start: int, end: int) -> None:
        """Blanks texts that turn out to be about other products."""
        self.texts[start:end] = self.gaps[start:end] = [""] * (end - start)

    def is_kept(self, box: Box) -> bool:
        """Whether it was not set aside. An empty box goes with the text before it."""
        at = box.start if len(box) else box.start - 1
        return at < 0 or bool(self.texts[at])

    def link_at(self, at: int) -> str | None:
        """The target, as written, of the link that holds a text."""
        if not self.owners[at].context & Role.LINK:
            return None
        link = next((box for box in self.owners[at].upward(8) if box.tag == "a"), None)
        return link.node.attrs.get("href") if link else None


def _roles_of(attributes: dict[str, str | None]) -> int:
    roles = 0
    for name, value in attributes.items():
        if name in _NAMING:
            roles |= roles_named(value) if value else 0
        elif name == "style" and value:
            if _HIDING_STYLE.search(value):
                roles |= Role.HIDDEN
            if "line-through" in value:
                roles |= Role.STRUCK
        elif name in _ATTRIBUTE_ROLES:
            roles |= _ATTRIBUTE_ROLES[name]
    return roles


def ancestry(node: LexborNode | None) -> set[int]:
    ids = set()
    while node is not None:
        ids.add(node.mem_id)
        node = node.parent
    return ids
