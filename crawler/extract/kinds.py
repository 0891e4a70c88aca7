"""Whether a page shows one product, a list, an article or something else."""

from urllib.parse import urlsplit

from crawler.extract.details import labelled
from crawler.extract.reading import Reading
from crawler.extract.result import Kind
from crawler.extract.shown_price import CONVINCING, PLAUSIBLE
from crawler.extract.words import ADDRESSES, Role, says

PRODUCT_SCORE = 3.0
_LISTS = frozenset({"collectionpage", "searchresultspage", "offercatalog"})
_ARTICLES = frozenset({"article", "newsarticle", "blogposting", "techarticle", "recipe"})


def page_kind(reading: Reading) -> tuple[Kind, str | None]:
    """The kind of page and, unless it is a product's, the reason."""
    if reading.tabs.overview and reading.tabs.specs:
        return "other", f"this is a further page about the product at {reading.tabs.overview}"
    folders = urlsplit(reading.page.url).path.lower().strip("/").split("/")
    listing, article = _list_evidence(reading, folders), _article_evidence(reading, folders)
    if _product_evidence(reading, folders) - max(listing, article) >= PRODUCT_SCORE:
        return "product", None
    if len(reading.cards) > 1 and listing >= article:
        return "list", f"the page lists {len(reading.cards)} products"
    layout = reading.layout
    linked = sum(
        len(text)
        for text, box in zip(layout.texts, layout.owners, strict=True)
        if box.context & Role.LINK
    )
    if article >= 2:
        return "article", "the page is an article"
    if listing >= 2 or 2 * linked > len(reading.full_text):
        return "list", "the page is a list of links"
    if any(len(text) > 80 for text in layout.texts[layout.origin :]) and layout.title:
        return "article", "the page is running text, with no offer or specs"
    return "other", "the page has no product markup, and no title with a price or specs"


def _product_evidence(reading: Reading, folders: list[str]) -> float:
    layout = reading.layout
    is_offered = any(
        each.row.price or each.row.availability or each.row.sku for each in reading.claims
    )
    marked = (
        (4.0 if is_offered else 2.0) * bool(reading.claims)
        + 2.0 * ("product" in reading.markup.meta.get("og:type", "").lower())
        + 1.5 * (reading.meta.row.price is not None)
        + 1.0 * any(folder in ADDRESSES["product_folders"] for folder in folders[:-1])
    )
    if layout.title is None:
        return marked
    price = reading.prices[0].score if reading.prices else PLAUSIBLE - 1
    withheld = any(says("no_price", layout.texts[at][:40]) for at in layout.near_title(0, 10))
    specs = len(reading.specs)
    return (
        marked
        + (3.0 if price >= CONVINCING or withheld else 1.5 if price >= PLAUSIBLE else 0.0)
        + 1.5 * (reading.stock.buy_at is not None or reading.stock.state is not None)
        + (4.0 if specs >= 15 else 3.0 if specs >= 6 else 1.0 if specs >= 2 else 0.0)
        + 1.0 * any(labelled(reading.pairs, kind) for kind in ("sku", "gtin", "mpn"))
        + 2.0 * any(reading.tabs)
    )


def _list_evidence(reading: Reading, folders: list[str]) -> float:
    layout = reading.layout
    cards = [card for card in reading.cards if card.start > layout.origin]
    # On a product page the product's own price or button comes before any cards.
    own = [each.at for each in reading.prices if each.score >= CONVINCING]
    own += [reading.stock.buy_at] if reading.stock.buy_at is not None else []
    leads = len(cards) >= 2 and not any(at < cards[0].start for at in own)
    is_paged = any(box.roles & Role.PAGING for box in layout.boxes)
    is_sorted = any(
        len(text := layout.texts[at]) < 20 and says("listing", text)
        for at in layout.near_title(10, 40)
    )
    is_filed = any(folder in ADDRESSES["list_folders"] for folder in folders) and not any(
        folder in ADDRESSES["product_folders"] for folder in folders[:-1]
    )
    return (
        (3.0 if len(cards) >= 6 else 1.5) * leads
        + 2.5 * any(reading.markup.of_type(_LISTS))
        + 1.0 * is_paged
        + 1.5 * is_sorted
        + 1.5 * is_filed
        + 1.5 * (not reading.claims and len(reading.described) > 2)
        + 1.5 * (folders == [""] and len(reading.cards) > 1)
    )


def _article_evidence(reading: Reading, folders: list[str]) -> float:
    if reading.stock.buy_at is not None and reading.prices:
        return 0.0
    return (
        2.0 * any(reading.markup.of_type(_ARTICLES))
        + 0.5 * (reading.markup.meta.get("og:type") == "article")
        + 2.0 * any(folder in ADDRESSES["article_folders"] for folder in folders[:-1])
    )
