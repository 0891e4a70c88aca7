"""What a product's offers agree on. The majority wins, and the leading offer breaks ties."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

from catalog.cards import Naming
from catalog.money import comparable, to_major
from catalog.offers import Offer, Sheet, read_sheet
from catalog.rows import Attributes
from catalog.settings import Settings
from catalog.text import HAN_RUN, squeeze

T = TypeVar("T")


class Voice(NamedTuple):
    offer: Offer
    sheet: Sheet


def voices_of(offers: Iterable[Offer]) -> list[Voice]:
    """The live offers, led by the one that says most. The order owes nothing to their arrival."""
    voices = [Voice(offer, read_sheet(offer.sheet)) for offer in offers if not offer.retired]
    if len(voices) > 1:
        voices.sort(key=_lead)
    return voices


def majority(values: Iterable[T | None]) -> T | None:
    counts = Counter(value for value in values if value)
    return counts.most_common(1)[0][0] if counts else None


def is_foreign(text: str, language: str) -> bool:
    """Judged by script, which is all that tells our two languages apart."""
    return bool(HAN_RUN.search(text)) != (language == "zh")


def translation(voices: Sequence[Voice]) -> Naming | None:
    """From the first offer whose name is Chinese if the leader's is not, or the other way round."""
    language = "zh" if HAN_RUN.search(voices[0].offer.name) else "en"
    for offer, sheet in voices[1:]:
        if is_foreign(offer.name, language):
            return Naming(offer.name, sheet.model or offer.name, offer.category)
    return None


def agreed_attributes(voices: Sequence[Voice]) -> Attributes:
    """One value beats a list of choices, which comes from a row that stands for many variants."""
    if len(voices) == 1:
        return voices[0].sheet.attributes
    agreed: Attributes = {}
    for key in dict.fromkeys(key for _, sheet in voices for key in sheet.attributes):
        said = [sheet.attributes[key] for _, sheet in voices if key in sheet.attributes]
        said = [value for value in said if not isinstance(value, list)] or said
        agreed[key] = max(said, key=said.count)
    return agreed


def agreed_specs(voices: Sequence[Voice]) -> dict[str, str]:
    if len(voices) == 1:
        return voices[0].sheet.specs
    said: dict[str, list[str]] = {}
    for _, sheet in voices:
        for label, text in sheet.specs.items():
            said.setdefault(label, []).append(text)
    return {label: _commonest_wording(texts) for label, texts in said.items()}


def by_price(offers: Sequence[Offer], settings: Settings) -> list[Offer]:
    """Current prices first, cheapest first within each set of comparable currencies.

    The site's own currency leads, and after it the one that most offers are in.
    """
    if len(offers) == 1:
        return list(offers)
    prices = {
        offer.id: comparable(to_major(offer.price, offer.currency), offer.currency, settings)
        for offer in offers
        if offer.price is not None
    }
    uses = Counter(prices[o.id][0] for o in offers if o.id in prices and o.is_current)

    def place(offer: Offer) -> tuple[object, ...]:
        if offer.id not in prices:
            return 2, not offer.is_current
        currency, amount = prices[offer.id]
        foreign = currency != settings.currency
        return int(not offer.is_current), foreign, -uses[currency], currency, amount

    return sorted(offers, key=place)


def _lead(voice: Voice) -> tuple[object, ...]:
    offer, sheet = voice
    return -len(sheet.attributes), -len(sheet.specs), len(offer.name), offer.name, offer.digest


def _commonest_wording(texts: list[str]) -> str:
    if len(texts) < 3:
        return texts[0]
    keys = list(map(squeeze, texts))
    return texts[keys.index(max(keys, key=keys.count))]
