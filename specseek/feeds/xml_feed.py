"""Google Merchant feeds in RSS or Atom, read an item at a time."""

from collections.abc import Iterator
from typing import Any, BinaryIO

from lxml import etree

from catalog.errors import UserError
from specseek.feeds.records import Record

_ITEMS = ("{*}item", "{*}entry", "{*}product")
_MERCHANT = "{http://base.google.com/ns/1.0}"
_RENAMED = {"summary": "description"}
# Parts of the RSS or Atom envelope, which say nothing of the product.
_ENVELOPE = frozenset({"guid", "pubDate", "updated", "published", "author", "comments"})


def read_xml(stream: BinaryIO, encoding: str | None) -> Iterator[Record]:
    items = etree.iterparse(
        stream,
        tag=_ITEMS,
        encoding=encoding,
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    is_empty = True
    try:
        for _, item in items:
            if next(item.iterancestors(*_ITEMS), None) is not None:
                continue
            is_empty = False
            yield item.sourceline, _record(item)
            item.clear()
            while item.getprevious() is not None and item.getparent() is not None:
                del item.getparent()[0]
    except etree.XMLSyntaxError as error:
        raise UserError(f"not valid XML: {error.msg}") from error
    if is_empty:
        raise UserError("XML with no <item> or <entry>. Is it a Google Merchant feed?")


def _record(item: Any) -> dict[str, Any]:
    record: dict[str, Any] = {}
    specs: dict[str, str] = {}
    sections: dict[str, str] = {}
    # Where both give a value, Google's own elements win over the envelope's.
    for element in sorted(item.iterchildren("*"), key=lambda child: _MERCHANT not in child.tag):
        name = etree.QName(element).localname
        if name == "product_detail":
            label = element.findtext("{*}attribute_name", "").strip()
            specs[label] = element.findtext("{*}attribute_value", "").strip()
            if section := element.findtext("{*}section_name", "").strip():
                sections[label] = section
        elif name in _ENVELOPE or (_MERCHANT in element.tag and len(element)):
            continue  # such as the parts of `g:shipping`
        elif text := "".join(element.itertext()).strip() or element.get("href"):
            record.setdefault(_RENAMED.get(name, name), text)
    if specs:
        record |= {"specs": specs, "spec_sections": sections}
    return record
