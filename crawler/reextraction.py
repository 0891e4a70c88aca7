"""Reads a site's saved pages again, with today's rules and extractor, and fetches nothing."""

import asyncio
from collections import Counter
from collections.abc import Callable

from catalog import pages, store
from catalog.home import Home
from catalog.likenesses import Likeness, save_likenesses
from catalog.pages import PageRecord, Snapshot
from catalog.sites import Site
from crawler.digest import Digest, Digester, drop_bad_rows
from crawler.duplicates import identity_of
from crawler.exchange import FetchError
from crawler.extract import join_pages
from crawler.losses import fields_of
from crawler.workers import Workers

_BATCH = 100


def reextract(home: Home, site: Site, progress: Callable[[int], object]) -> Counter[str]:
    """Counts `pages`, `added`, `changed` and `retired`, and pages that were left as they were:
    `unsaved` ones, and `empty` ones, which now yield nothing.
    """
    Digester(site)  # bad rules are told of here, and not by a dying worker
    workers = Workers(site)
    try:
        return asyncio.run(_reextract(home, site, workers, progress))
    finally:
        workers.close()


async def _reextract(
    home: Home, site: Site, workers: Workers, progress: Callable[[int], object]
) -> Counter[str]:
    counts: Counter[str] = Counter()
    after_id = 0
    while True:
        with home.database.reading() as connection:
            if not (batch := pages.of_kinds(connection, site.id, ["product"], after_id, _BATCH)):
                return counts
            sources = {page.id: [pages.snapshot(connection, page.id)] for page in batch}
            for page in pages.dependants(connection, sources):
                if page.kind == "specs" and page.original_id:
                    sources[page.original_id].append(pages.snapshot(connection, page.id))
        saved = [page for page in batch if all(sources[page.id])]
        digests = await asyncio.gather(*(_read(workers, sources[page.id]) for page in saved))
        read = [(page, digest) for page, digest in zip(saved, digests, strict=True) if digest]
        counts.update(pages=len(saved), unsaved=len(batch) - len(saved))
        counts.update(_store(home, site, read), empty=len(saved) - len(read))
        after_id = batch[-1].id
        progress(len(batch))


async def _read(workers: Workers, snapshots: list[Snapshot | None]) -> Digest | None:
    try:
        main, *others = [await workers.digest(each.url, each.html) for each in snapshots if each]
    except FetchError:
        return None
    for other in others if main.extraction.products else ():
        main.extraction = join_pages(main.extraction, other.extraction)
    drop_bad_rows(main.extraction)
    return main if main.extraction.products else None


def _store(home: Home, site: Site, read: list[tuple[PageRecord, Digest]]) -> dict[str, int]:
    with home.database.writing() as connection:
        latest = pages.by_id(connection, [page.id for page, _ in read])
        rows, likenesses = {}, {}
        for page, digest in read:
            if latest.get(page.id) == page:  # or else a crawl has seen something newer meanwhile
                found = rows[page.id] = digest.extraction.products
                page.offers, page.fields = len(found), fields_of(found)
                content = page.content or page.key
                likenesses[page.id] = Likeness(content, identity_of(found), digest.sketch)
        pages.save(connection, [page for page, _ in read if page.id in rows], "offers", "fields")
        save_likenesses(connection, likenesses)
        stored = store.store_pages(home, connection, site.id, rows)
        pages.backdate_offers(connection, rows)
    return {"added": stored.added, "changed": stored.changed, "retired": stored.retired}
