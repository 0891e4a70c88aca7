"""Everything that is read off a page before deciding whether it shows a product."""

import re
from functools import cached_property
from urllib.parse import urlsplit

from selectolax.lexbor import LexborNode

from catalog.currencies import local_currency
from catalog.text import HAN_RUN, fold, tidy
from crawler.extract.claims import Claim
from crawler.extract.details import shown_sku
from crawler.extract.layout import Layout
from crawler.extract.markup import Markup
from crawler.extract.navigation import find_tabs
from crawler.extract.others import find_cards, money_texts, set_aside_sections
from crawler.extract.page import Page
from crawler.extract.schema import open_graph_claim, schema_claims
from crawler.extract.shown_price import Locale, shown_prices
from crawler.extract.specs import find_pairs, spec_sheet
from crawler.extract.state import state_claim
from crawler.extract.stock import shown_stock
from crawler.extract.title import MAX_NAME, find_title, likeness, without_site, words_of
from crawler.extract.words import ADDRESSES, Role, phrases_of

_SAME_PRODUCT = 0.45  # the likeness of two names for one product
_BADGE = re.compile(r"[\[【]\D{1,6}[\]】]")
_KANA = re.compile("[\u3040-\u30ff]")
_SPEC_SUFFIX = re.compile(rf"[ :|–-]*{phrases_of('spec_suffix').pattern}$")


class Reading:
    def __init__(self, page: Page, body: LexborNode) -> None:
        self.page = page
        self.markup = markup = Markup(page.tree)
        self.meta = open_graph_claim(markup)
        self.described = schema_claims(markup)  # every product in the markup
        head = page.tree.head
        element = head.css_first("title") if head else None
        self.page_title = tidy(element.text())[:MAX_NAME] if element else ""

        names = [without_site(self.page_title), without_site(self.meta.row.name), self.page_title]
        if len({claim.row.name for claim in self.described}) <= 2:
            names += [claim.row.name for claim in self.described[:2]]
        self.host = urlsplit(page.url).hostname or ""
        self.site_names = {markup.meta.get("og:site_name", "").lower(), *self.host.split(".")}
        title = find_title(page.tree, names, self.site_names)
        self.layout = layout = Layout(body, title)
        self.lead_in, self.heading = _heading(layout, self.page_title)
        self.claims = self._own_claims([self.heading, *names[:2]])  # those about the main product
        self.locale = self._locale()

        set_aside_sections(layout)
        money = money_texts(layout)
        self.cards = find_cards(layout, money)
        self.full_text = layout.between(0, len(layout.texts))
        for card in self.cards:
            layout.set_aside(*card)
        self.stock = shown_stock(layout)
        self.prices = shown_prices(layout, money, self.locale, self.stock.buy_at)
        self.pairs = find_pairs(layout)
        self.sku = shown_sku(layout, self.pairs)
        self.specs, self.sections = spec_sheet(layout, self.pairs)
        self.tabs = find_tabs(page, layout)

    @cached_property
    def state(self) -> Claim | None:
        """The product object that the page's scripts hold, if there is one."""
        names = (claim.row.name for claim in self.claims if claim.row.name)
        for name in dict.fromkeys((self.heading, next(names, without_site(self.page_title)))):
            if found := state_claim(self.markup.scripts, name):
                return found
        return None

    def _own_claims(self, names: list[str]) -> list[Claim]:
        known = [words_of(name) for name in names if name]

        def agreement(claim: Claim) -> float:
            words = words_of(claim.row.name)
            return max((likeness(words, each) for each in known), default=0.0)

        named = [(agreement(claim), claim) for claim in self.described if claim.row.name]
        best = max((score for score, _ in named), default=0.0)
        if best >= _SAME_PRODUCT:
            own = [claim for score, claim in named if score >= best - 0.1]
        else:
            is_alone = len({claim.row.name for _, claim in named}) == 1
            own = [claim for _, claim in named] if is_alone else []
        nameless = [claim for claim in self.described if not claim.row.name]
        return own + nameless if len(nameless) == 1 else own

    def _locale(self) -> Locale:
        root = self.page.tree.root
        language = (root.attrs.get("lang") if root else None) or self.markup.meta.get("og:locale")
        language = (language or _language_of(self.page_title)).strip()[:20]
        stated = (claim.row.currency for claim in (*self.claims, self.meta))
        currency = next(filter(None, stated), None)
        domain = self.host.rpartition(".")[2]
        if currency is None and len(domain) == 2 and domain not in ADDRESSES["generic_domains"]:
            currency = local_currency(None, {"uk": "gb", "eu": "de"}.get(domain, domain))
        # Templates say `en` or `en-US` by default, wherever the shop is.
        if currency is None and language.lower() not in ("en", "en-us", "en_us"):
            currency = local_currency(language)
        return Locale(currency, language or None)


def _language_of(title: str) -> str:
    """The language of a page that declares none, where its script gives it away."""
    if _KANA.search(title):
        return "ja"
    han = "".join(HAN_RUN.findall(title))
    return "" if not han else "zh" if fold(han) == han else "zh-TW"


def _heading(layout: Layout, page_title: str) -> tuple[str, str]:
    """Words that lead up to the name, and the name without badges or what a spec page adds."""
    title = layout.title
    if title is None:
        return "", ""
    extras = Role.HIDDEN | Role.PRICE | Role.BUTTON | Role.RATING | Role.STOCK | Role.SKU
    pieces = [
        layout.gaps[at] + layout.texts[at]
        for at in range(title.start, title.end)
        if not layout.owners[at].context & extras
        and not (at > title.start and _BADGE.fullmatch(layout.texts[at]))
    ]
    lead_in, rest = tidy("".join(pieces[:1])), tidy("".join(pieces[1:]))
    # "Details about", for screen readers. The page's title shows where the name really starts.
    is_aside = " " in lead_in and not words_of(lead_in) <= words_of(page_title)
    if not (is_aside and len(rest) > len(lead_in) and page_title.startswith(rest[:20])):
        lead_in, rest = "", tidy("".join(pieces))
    text = rest or layout.line(title)
    suffix = _SPEC_SUFFIX.search(text.lower())
    return lead_in, text[: suffix.start()] if suffix and suffix.start() else text
