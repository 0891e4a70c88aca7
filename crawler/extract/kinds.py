"""Whether a page shows one product, a list, an article or something else."""

from urllib.parse import urlsplit

from catalog.errors import UserError
from catalog.urls import canonical
from crawler.extract.details import labelled
from crawler.extract.reading import Reading
from crawler.extract.result import Kind
from crawler.extract.shown_price import CONVINCING, PLAUSIBLE
from crawler.extract.words import ADDRESSES, LABELS, Role, label_key, says

PRODUCT_SCORE = 3.0
_STATE_WEIGHT = 2.0
_FULL_SHEET = 15
_SHEET_WEIGHTS = ((_FULL_SHEET, 4.0), (6, 3.0), (4, 1.5), (2, 1.0))  # by the number of specs
_LISTS = frozenset({"collectionpage", "searchresultspage", "offercatalog"})
_ARTICLES = frozenset({"article", "newsarticle", "blogposting", "techarticle", "recipe"})


def page_kind(reading: Reading) -> tuple[Kind, str | None]:
    """The kind of page and, unless it is a product's, the reason."""
    if reading.tabs.overview and reading.tabs.specs:
        return "other", f"this is a further page about the product at {reading.tabs.overview}"
    folders = urlsplit(reading.page.url).path.lower().strip("/").split("/")
    listing, article = _list_evidence(reading, folders), _article_evidence(reading, folders)
    lacking = PRODUCT_SCORE + max(listing, article) - _product_evidence(reading, folders)
    # Searching the scripts is slow, so it is left until it could change the answer.
    if lacking <= 0 or (lacking <= _STATE_WEIGHT and reading.state and reading.state.row.price):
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
    specs = len(reading.specs)
    sheet = next((weight for count, weight in _SHEET_WEIGHTS if specs >= count), 0.0)
    if layout.title is None:
        return marked + sheet * bool(marked)
    price = reading.prices[0].score if reading.prices else PLAUSIBLE - 1
    withheld = any(says("no_price", layout.texts[at][:40]) for at in layout.near_title(0, 10))
    has_spec_heading = any(
        label_key(layout.texts[box.start]) in LABELS["spec_tab"]
        for box in layout.boxes
        if box.roles & Role.HEADING and len(box) and box is not layout.title
    )
    return (
        marked
        + (3.0 if price >= CONVINCING or withheld else 1.5 if price >= PLAUSIBLE else 0.0)
        + 1.5 * (reading.stock.buy_at is not None or reading.stock.state is not None)
        + max(sheet, 2.0 * has_spec_heading)
        + _code_evidence(reading)
        + 2.0 * any(reading.tabs)
    )


def _code_evidence(reading: Reading) -> float:
    """A product code, which counts for more where the address has it too."""
    code = reading.sku.code if reading.sku else ""
    if len(code) > 4 and code.lower() in reading.page.url.lower():
        return 3.0
    return float(bool(code or labelled(reading.pairs, "gtin") or labelled(reading.pairs, "mpn")))


def _cards_lead(reading: Reading) -> int:
    """How many cards follow the title, if they come before anything of the page's own product."""
    cards = [card for card in reading.cards if card.start > reading.layout.origin]
    if len(cards) < 2 or any(reading.tabs):
        return 0
    own = [each.at for each in reading.prices if each.score >= CONVINCING]
    own += [reading.stock.buy_at] if reading.stock.buy_at is not None else []
    own += [reading.sku.at] if reading.sku else []
    if len(reading.specs) >= _FULL_SHEET:
        own += [pair.at for pair in reading.pairs[_FULL_SHEET - 1 :]]
    return 0 if any(at < cards[0].start for at in own) else len(cards)


def _has_rival_prices(reading: Reading) -> bool:
    """Whether prices in several blocks are about equally good: a list whose cards were missed."""
    if reading.claims or reading.meta.row.price or reading.specs or not reading.prices:
        return False
    rivals = [each for each in reading.prices if each.score > reading.prices[0].score - 1.5]
    return (
        len({each.amount for each in rivals}) >= 4 and len({each.at // 8 for each in rivals}) >= 4
    )


def _list_evidence(reading: Reading, folders: list[str]) -> float:
    layout = reading.layout
    leading = _cards_lead(reading)
    is_home = len(folders) == 1 and folders[0].partition(".")[0] in ("", "index")
    is_paged = any(box.roles & Role.PAGING for box in layout.boxes)
    is_sorted = any(
        len(text := layout.texts[at]) < 20 and says("listing", text)
        for at in layout.near_title(10, 40)
    )
    is_filed = any(folder in ADDRESSES["list_folders"] for folder in folders) and not any(
        folder in ADDRESSES["product_folders"] for folder in folders[:-1]
    )
    return (
        (3.0 if leading >= 6 and not reading.claims else 1.5) * bool(leading)
        + 4.0 * _has_rival_prices(reading)
        + 2.0 * (len(reading.cards) > 1 and says("list_title", reading.page_title))
        + 2.5 * any(reading.markup.of_type(_LISTS))
        + 1.0 * is_paged
        + 1.5 * is_sorted
        + 1.5 * is_filed
        + 1.5 * (not reading.claims and len(reading.described) > 2)
        + 2.0 * (is_home and not _has_query(reading.page.url) and len(layout.texts) > 50)
    )


def _has_query(url: str) -> bool:
    """Whether the address has parameters, other than those that track visitors."""
    try:
        return "?" in canonical(url)
    except UserError:
        return "?" in url


def _article_evidence(reading: Reading, folders: list[str]) -> float:
    if reading.stock.buy_at is not None and reading.prices:
        return 0.0
    return (
        2.0 * any(reading.markup.of_type(_ARTICLES))
        + 0.5 * (reading.markup.meta.get("og:type") == "article")
        + 2.0 * any(folder in ADDRESSES["article_folders"] for folder in folders[:-1])
    )
