"""Decides which stored offer, if any, each incoming row is a new sighting of.

No single field is enough. SKUs appear, change and repeat as placeholders; variants share a URL;
names get edited. So rows claim offers by rules, from the surest to the weakest, and an offer is
claimed once for each page or batch. A row that no rule settles is a new offer.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence

from catalog.ledger import Ledger
from catalog.offers import BY_LOOKUP_KEY, BY_PAGE, BY_URL_KEY, Offer
from catalog.tables.base import fingerprint

Signature = Callable[[Offer], Hashable | None]
Condition = Callable[[Offer, Offer], bool]  # of the sighting and the stored offer


def lookup_key(site_id: int, sku: str | None, name: str, *, crawled: bool) -> int:
    """A feed's SKU is its key. On pages one may be a placeholder that thousands share."""
    return fingerprint(f"{site_id}\n{sku or ''}\n{name if crawled or not sku else ''}")


def address_key(site_id: int, url: str | None) -> int | None:
    return fingerprint(f"{site_id}\n{url}") if url else None


def repeat_key(offer: Offer) -> Hashable:
    """Equal for the rows of one batch that restate one offer. The last of them counts."""
    return (offer.sku, offer.url, offer.name, offer.gtin) if offer.sku else offer.digest


class KnownOffers:
    """The stored offers that some of `sightings` might be."""

    def __init__(
        self, ledger: Ledger, site_id: int, sightings: Sequence[Offer], page_ids: Collection[int]
    ) -> None:
        self._site_id = site_id
        self._offers: dict[int, Offer] = {}
        self._by_key: defaultdict[int, set[int]] = defaultdict(set)
        self._by_page: defaultdict[int, set[int]] = defaultdict(set)
        lookup_keys = {key for offer in sightings for key in self._lookup_keys(offer)}
        url_keys = {offer.url_key for offer in sightings if offer.url_key is not None}
        for statement, keys in (
            (BY_PAGE, page_ids),
            (BY_LOOKUP_KEY, lookup_keys),
            (BY_URL_KEY, url_keys),
        ):
            for offer in ledger.offers(statement, set(keys)):
                if offer.site_id == site_id:
                    self.remember(offer)

    def remember(self, offer: Offer) -> None:
        self._offers[offer.id] = offer
        self._by_key[offer.lookup_key].add(offer.id)
        if offer.url_key is not None:
            self._by_key[offer.url_key].add(offer.id)
        if offer.page_id is not None:
            self._by_page[offer.page_id].add(offer.id)

    def sheets(self) -> dict[int, str]:
        """By the digest of their row, which spares an unchanged row the work of being read."""
        return {offer.digest: offer.sheet for offer in self._offers.values()}

    def on_page(self, page_id: int) -> list[Offer]:
        offers = (self._offers[id] for id in self._by_page.get(page_id, ()))
        return [offer for offer in offers if offer.page_id == page_id]

    def claim(
        self, sightings: Sequence[Offer], page_id: int | None, taken: Collection[int]
    ) -> list[Offer | None]:
        """The stored offer of each sighting. Those in `taken` go only to a restatement."""
        if not self._offers:
            return [None] * len(sightings)
        ids = set(self._by_page.get(page_id, ())) if page_id is not None else set()
        for sighting in sightings:
            for key in (*self._lookup_keys(sighting), sighting.url_key):
                if key is not None and key in self._by_key:
                    ids |= self._by_key[key]
        stored = [self._offers[id] for id in ids]
        stored.sort(key=lambda offer: (offer.page_id != page_id, offer.retired, offer.id))
        claims = _Claims(sightings, stored)
        if page_id is None:
            _claim_from_feed(claims, taken)
        else:
            _claim_from_page(claims)
        return claims.found

    def _lookup_keys(self, offer: Offer) -> tuple[int, ...]:
        if offer.page_id is not None or not offer.sku:
            return (offer.lookup_key,)
        without_sku = lookup_key(self._site_id, None, offer.name, crawled=False)
        return offer.lookup_key, without_sku


class _Claims:
    def __init__(self, sightings: Sequence[Offer], stored: list[Offer]) -> None:
        self.found: list[Offer | None] = [None] * len(sightings)
        self._sightings = sightings
        self._stored = stored
        self._waiting = list(range(len(sightings))) if stored else []
        self.claimed: set[int] = set()

    def by(
        self, signature: Signature, condition: Condition | None = None, *, unique: bool = False
    ) -> None:
        """Pairs equal signatures. With `unique`, only one that tells a single offer apart."""
        if not self._waiting or len(self.claimed) >= len(self._stored):
            return
        alike: defaultdict[Hashable, list[Offer]] = defaultdict(list)
        for offer in reversed(self._stored):
            if (unique or offer.id not in self.claimed) and (key := signature(offer)) is not None:
                alike[key].append(offer)
        uses = Counter(map(signature, self._sightings)) if unique else Counter()
        for at in self._waiting:
            sighting = self._sightings[at]
            key = signature(sighting)
            offers = alike.get(key, [])
            if unique and (len(offers) != 1 or uses[key] != 1 or offers[0].id in self.claimed):
                continue
            for place in range(len(offers) - 1, -1, -1):
                if condition is None or condition(sighting, offers[place]):
                    offer = self.found[at] = offers.pop(place)
                    self.claimed.add(offer.id)
                    break
        self._waiting = [at for at in self._waiting if self.found[at] is None]


def _claim_from_feed(claims: _Claims, taken: Collection[int]) -> None:
    def free(_: Offer, stored: Offer) -> bool:
        return stored.id not in taken

    def agrees(sighting: Offer, stored: Offer) -> bool:
        return free(sighting, stored) and not _differ(sighting, stored, "sku", "gtin", "mpn")

    def same_but_for_gaps(sighting: Offer, stored: Offer) -> bool:
        return agrees(sighting, stored) and not _differ(sighting, stored, "url", "brand")

    claims.by(lambda offer: offer.digest)
    claims.by(lambda offer: offer.sku and repeat_key(offer))
    claims.by(lambda offer: offer.sku and (offer.sku, offer.url, offer.name), free)
    claims.by(lambda offer: offer.sku and (offer.sku, offer.name), free, unique=True)
    claims.by(lambda offer: offer.sku and offer.url and (offer.sku, offer.url), free, unique=True)
    claims.by(lambda offer: offer.sku, free, unique=True)
    claims.by(lambda offer: offer.url and (offer.url, offer.name), agrees, unique=True)
    claims.by(lambda offer: None if offer.sku else _all_but_terms(offer), free)
    claims.by(lambda offer: offer.url, agrees, unique=True)
    claims.by(lambda offer: None if offer.sku else (offer.name, offer.url), same_but_for_gaps)
    claims.by(lambda offer: offer.name, same_but_for_gaps, unique=True)


def _claim_from_page(claims: _Claims) -> None:
    def here(sighting: Offer, stored: Offer) -> bool:
        return stored.page_id == sighting.page_id or _same_address(sighting, stored)

    def moved(sighting: Offer, stored: Offer) -> bool:
        seen_here = sighting.url in (stored.other_urls or "").split("\n")
        same_terms = stored.price == sighting.price and not _differ(sighting, stored, "gtin")
        return stored.retired or seen_here or same_terms

    def edited(sighting: Offer, stored: Offer) -> bool:
        return here(sighting, stored) and not _differ(sighting, stored, "sku", "gtin")

    claims.by(lambda offer: offer.digest, here)
    claims.by(lambda offer: offer.sku and (offer.sku, offer.name), here)
    claims.by(lambda offer: (offer.name, offer.url, offer.image), edited)
    claims.by(lambda offer: offer.sku and (offer.sku, offer.page_id), unique=True)
    claims.by(lambda offer: offer.name, here)
    claims.by(lambda offer: offer.sku and (offer.sku, offer.name), moved)
    claims.by(lambda offer: offer.url, edited, unique=True)
    claims.by(lambda offer: None if offer.retired else offer.page_id, edited, unique=True)


def _same_address(sighting: Offer, stored: Offer) -> bool:
    """A template may give every page one URL, so the name must agree too."""
    if sighting.url is None or sighting.url != stored.url:
        return False
    return stored.page_id is None or (sighting.name, sighting.sku) == (stored.name, stored.sku)


def _all_but_terms(offer: Offer) -> Hashable:
    return offer.name, offer.url, offer.brand, offer.gtin, offer.mpn, offer.image, offer.sheet


def _differ(one: Offer, other: Offer, *fields: str) -> bool:
    values = ((getattr(one, field), getattr(other, field)) for field in fields)
    return any(left and right and left != right for left, right in values)
