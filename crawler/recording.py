"""Stores a batch of visits in one transaction, so a page is done only when its rows are there."""

from collections.abc import Collection

import msgspec
from sqlalchemy import Connection

from catalog import clock, frontier, pages, store
from catalog.home import Home
from catalog.likenesses import Likeness, hand_over, save_likenesses
from catalog.links import save_links
from catalog.pages import Kind, PageRecord, Source, State
from catalog.rows import Row
from catalog.tables.base import fingerprint
from crawler import losses
from crawler.digest import Digest
from crawler.discovery import new_page
from crawler.duplicates import Originals, identity_of
from crawler.tally import Tally
from crawler.visits import Visit

SHORTEST_REVISIT = clock.HOUR
LONGEST_REVISIT = 30 * clock.DAY
_MOST_FALLBACKS = 8


class Recording:
    """Works out what each visit means for its page and offers, then writes all at once."""

    def __init__(
        self,
        home: Home,
        connection: Connection,
        site_id: int,
        tally: Tally,
        believed: Collection[str],
        *,
        adopts_spec_pages: bool,
    ) -> None:
        self._home = home
        self._connection = connection
        self._site_id = site_id
        self._tally = tally
        self._believed = believed
        self._adopts_spec_pages = adopts_spec_pages
        self._now = clock.now()
        self.rows: dict[int, list[Row]] = {}  # by page ID, like the rest
        self._pages: dict[int, PageRecord] = {}
        self._signals: dict[int, store.PageSignals] = {}
        self._sources: dict[int, Source | None] = {}
        self._likenesses: dict[int, Likeness | None] = {}
        self._links: dict[int, list[int]] = {}
        self._confirmed: list[int] = []
        self._retired: set[int] = set()
        self._with_new_copies: set[int] = set()
        self.read_again: set[int] = set()

    def record(self, visits: list[Visit]) -> None:
        """Afterwards each visit's `page` is as it was stored."""
        # Read again, because links and other visits have changed them since they were taken.
        self._pages = pages.by_id(self._connection, [visit.page.id for visit in visits])
        for visit in visits:
            visit.page = self._pages[visit.page.id]
        likenesses = {
            visit.page.id: Likeness(visit.content or visit.page.key, identity_of(rows), sketch)
            for visit in visits
            if visit.digest and (rows := visit.digest.extraction.products)
            for sketch in [visit.digest.sketch]
        }
        originals = Originals(self._connection, self._site_id, list(likenesses.values()))
        # Of several copies, the one with the offers keeps them, or else the plainest address wins.
        for visit in sorted(visits, key=lambda v: (v.page.kind != "product", len(v.page.url))):
            self._record(visit, likenesses.get(visit.page.id), originals)
        self._claim_spec_pages(visits)
        self._write()

    def _record(self, visit: Visit, likeness: Likeness | None, originals: Originals) -> None:
        page = visit.page
        page.state = State.DONE
        if visit.outcome == "failed":
            page.state, page.symptom = State.FAILED, page.symptom or "error"
        elif visit.outcome == "unchanged" and page.content is None:
            page.state = State.QUEUED  # it was asked for afresh while this request was open
        elif visit.outcome == "unchanged":
            self._accept(visit, page.kind, page.gist)
            if page.kind == "product":
                self._confirmed.append(page.id)
                self._tally.counts["products"] += page.offers
        elif visit.entries is not None and page.kind != "product":
            self._accept(visit, "sitemap", visit.content)
        elif visit.digest and likeness:
            self._record_products(visit, visit.digest, likeness, originals)
        elif visit.outcome != "refused":
            self._record_no_product(visit)
        if page.kind != "product":
            originals.forget(page)

    def _record_products(
        self, visit: Visit, digest: Digest, likeness: Likeness, originals: Originals
    ) -> None:
        page, rows = visit.page, digest.extraction.products
        gist = fingerprint(msgspec.json.encode(rows))
        if page.kind == "specs" and page.original_id:
            if gist != page.gist:
                self.read_again.add(page.original_id)
            return self._accept(visit, "specs", gist)
        is_alone = page.kind == "product" or (page.kind == "specs" and self._adopts_spec_pages)
        if digest.extraction.spec_page_of and not is_alone:
            return self._accept(visit, "specs", gist)
        original_id = originals.original_of(page, likeness)
        if original_id and page.kind != "product" and self._takes_over(page, original_id):
            originals.forget(self._pages[original_id])
        elif original_id := original_id or self._awaited_original(visit):
            # To lead to another product is to be missing, and a whole site may do so by mistake.
            leads_elsewhere = page.kind == "product" and visit.url != page.url and gist != page.gist
            if leads_elsewhere and self._holds(page, losses.MISSING):
                return None
            self._give_up_offers(page)
            self._accept(visit, "duplicate", gist)
            self._set_original(page, original_id)
            self._tally.counts["duplicates"] += 1
            return None
        self._tally.note_rows(rows)
        if self._holds(page, losses.lost_field(page.fields, rows)):
            return None
        self._set_original(page, None)
        self._accept(visit, "product", gist)
        page.offers, page.fields = len(rows), losses.fields_of(rows)
        self.rows[page.id] = rows
        self._sources[page.id], self._likenesses[page.id] = digest.source, likeness
        self._signals[page.id] = store.PageSignals(
            penalty=digest.penalty, document_text=visit.document_text
        )
        return originals.remember(page, likeness)

    def _takes_over(self, page: PageRecord, original_id: int) -> bool:
        """A copy of a page that is missing is where that page has moved to."""
        original = self._page(original_id)
        if original.symptom != losses.MISSING:
            return False
        hand_over(self._connection, original.id, page.id)
        self._give_up_offers(original)
        original.kind, original.state = "gone", State.DONE
        original.symptom = original.held_since = original.content = None
        original.etag = original.last_modified = None
        return True

    def _page(self, id: int) -> PageRecord:
        if id not in self._pages:
            self._pages |= pages.by_id(self._connection, [id])
        return self._pages[id]

    def _awaited_original(self, visit: Visit) -> int | None:
        """The page that this one copied, if it is too early to say that they have parted."""
        page = visit.page
        if page.kind != "duplicate" or page.original_id is None:
            return None
        original = self._page(page.original_id)
        if original.kind == "product" and original.state != State.DONE:
            visit.etag = visit.last_modified = visit.content = None
            return original.id
        if original.kind in ("gone", "duplicate"):
            hand_over(self._connection, original.id, page.id)
        return None

    def _record_no_product(self, visit: Visit) -> None:
        page, digest = visit.page, visit.digest
        is_missing = visit.outcome == "missing"
        if page.kind == "product" and not (digest and digest.is_unwanted):
            # Shops redirect from what they no longer sell to a list, or to their front page.
            has_moved = is_missing or visit.url != page.url
            if self._holds(page, losses.MISSING if has_moved else losses.EMPTIED):
                return
        if page.kind == "specs" and page.original_id:
            self.read_again.add(page.original_id)
        kind: Kind = "list" if digest and digest.extraction.kind == "list" else "other"
        if page.kind in ("product", "gone"):
            kind = "gone"
        elif is_missing:
            kind = "dead"
        self._give_up_offers(page)
        self._set_original(page, None)
        self._accept(visit, kind, hash(tuple(link.key for link in digest.links)) if digest else 0)

    def _holds(self, page: PageRecord, symptom: str | None) -> bool:
        """Whether to keep the page's last good data, although it shows this symptom."""
        if symptom is None:
            return False
        if page.symptom != symptom or page.held_since is None:
            page.symptom, page.held_since = symptom, self._now
        elif symptom in self._believed:
            patience = min(self._home.settings.crawl.hold_days, 1) * clock.DAY
            if symptom != losses.EMPTIED or self._now - page.held_since >= patience:
                return False
        page.state = State.HELD
        return True

    def _accept(self, visit: Visit, kind: Kind, gist: int | None) -> None:
        page = visit.page
        if gist == page.gist:
            longer = max(2 * page.revisit_seconds, SHORTEST_REVISIT)
            page.revisit_seconds = min(longer, LONGEST_REVISIT)
        else:
            shorter = page.revisit_seconds // 4
            page.revisit_seconds = shorter if shorter >= SHORTEST_REVISIT and kind != "gone" else 0
        page.kind, page.gist, page.fetched_at = kind, gist, self._now
        page.etag, page.last_modified, page.content = visit.etag, visit.last_modified, visit.content
        page.state, page.symptom, page.held_since = State.DONE, None, None
        if visit.outcome != "unchanged":
            self._links[page.id] = [link.key for link in visit.digest.links] if visit.digest else []

    def _set_original(self, page: PageRecord, original_id: int | None) -> None:
        if original_id != page.original_id:
            self._with_new_copies.update(filter(None, (page.original_id, original_id)))
            page.original_id = original_id

    def _give_up_offers(self, page: PageRecord) -> None:
        if page.kind == "product":
            self._retired.add(page.id)
            self._likenesses[page.id] = None
            self.rows.pop(page.id, None)
            page.offers = page.fields = 0

    def _claim_spec_pages(self, visits: list[Visit]) -> None:
        claims = {
            visit.spec_visit.page.key: (visit.page, visit.spec_visit)
            for visit in visits
            if visit.spec_visit and visit.page.id in self.rows
        }
        known = pages.by_key(self._connection, self._site_id, claims)
        new = {key: second.page.url for key, (_, second) in claims.items() if key not in known}
        pages.add(self._connection, [new_page(self._site_id, url) for url in new.values()])
        known |= pages.by_key(self._connection, self._site_id, new)
        for key, (main, second) in claims.items():
            if main.kind != "product" or second.digest is None:  # two pages claimed each other
                continue
            page = second.page = self._pages.setdefault(known[key].id, known[key])
            self._give_up_offers(page)
            gist = fingerprint(msgspec.json.encode(second.digest.extraction.products))
            self._accept(second, "specs", gist)
            page.original_id, page.lap = main.id, main.lap
            self._sources[page.id] = second.digest.source
            self.read_again.discard(main.id)

    def _write(self) -> None:
        home, connection = self._home, self._connection
        pages.save(connection, self._pages.values())
        save_links(connection, self._links)
        save_likenesses(connection, self._likenesses)
        if home.settings.crawl.snapshot_days:
            pages.save_snapshots(connection, self._sources, self._now)
        if self._retired:
            self._tally.counts["retired"] += store.retire_pages(home, connection, self._retired)
            heirs = pages.dependants(connection, self._retired)
            self.read_again.update(page.id for page in heirs if page.kind == "duplicate")
        if self.rows:
            store.set_page_signals(home, connection, self._signals)
            self._tally.note_stored(store.store_pages(home, connection, self._site_id, self.rows))
        if self._confirmed:
            store.confirm_pages(home, connection, self._confirmed)
        for id in self._with_new_copies:
            copies = [page for page in pages.dependants(connection, [id]) if page.kind != "specs"]
            urls = sorted((page.url for page in copies), key=len)[:_MOST_FALLBACKS]
            store.set_fallback_urls(home, connection, id, urls)
        frontier.queue_ids(connection, self._site_id, self.read_again)
