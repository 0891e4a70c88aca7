"""Scores a pair of offers. The score depends on those two alone, and not on their order."""

from catalog.matching.codes import Kinship, compare_codes, kinship
from catalog.matching.traits import CONTRAST, DECISIVE_VARIANT, EDITIONS, Traits

CERTAIN = 200  # they share an identifier
LIKELY = 60  # enough to join, unless another offer is nearly as likely
DOUBTFUL = 40  # worth a look by the operator
MARGIN = 7  # by which a pair must beat its rivals

_SAME_MODEL = 100
_SAME_COLOUR = 6
_SAME_VARIANT = 6
_CODE = 66
_SAME_PART = 12
_WORDS_BESIDE_CODE = 36
_WORDS_ALONE = 80
_SWAPPED_WORD = -24
_RIVAL_CODE = -40
_LOOSE_CODE = -40
_UNSHARED_CODES = (0, -21, -45)  # by how many of the two have a code that the other lacks
_OTHER_THING = -40
_OTHER_SIZE = -60
_IMITATION = -35
_UNSHARED_NUMBERS = -25
_OTHER_AMOUNT = -30
_OTHER_FIRST_WORD = -10
_OTHER_TARGET = -30
_OTHER_FIGURE = -30
_OTHER_COLOURS = -24
_OTHER_MAKER = -20
_SAME_MAKER = 6
_OTHER_FINISH = -40
_OWN_MODELS = -25
_SIBLING = -30
_SIBLING_LIKENESS = 0.75
_FIRM_CODE = 0.75
_FEWEST_WORDS = 4
_MOST_UNTRANSLATED_WORDS = 3
_CAPACITIES = ("gb", "tb")
_TELLING_MPN = 5  # characters
_SINGLE = frozenset("1")


def score(one: Traits, other: Traits) -> int:
    same_gtin = one.gtin is not None and one.gtin == other.gtin
    same_mpn = one.mpn is not None and one.mpn == other.mpn and _same_brand(one, other)
    if conflict(one, other):
        return DOUBTFUL if same_gtin else 0
    if same_gtin or same_mpn:
        return CERTAIN + 100 * same_gtin + round(20 * _word_likeness(one, other))
    if one.family_key and one.family_key == other.family_key:
        return _score_of_model(one, other)
    colour = _SAME_COLOUR * (bool(one.colours) and one.colours == other.colours)
    is_translation = _translates(one, other) or _translates(other, one)
    points = (LIKELY if is_translation else round(_score_of_titles(one, other))) + colour
    unstated = (DECISIVE_VARIANT in one.variant) != (DECISIVE_VARIANT in other.variant)
    return min(points, DOUBTFUL) if unstated and (one.model or other.model) else points


def conflict(one: Traits, other: Traits) -> bool:
    """Whether the two cannot be one product, whatever else speaks for it."""
    if one.site_id == other.site_id or one.marks != other.marks:
        return True
    if any(other.variant.get(key, value) != value for key, value in one.variant.items()):
        return True
    if _are_other_editions(one, other):
        return True
    if one.gtin and other.gtin:
        is_device = bool(one.model or other.model)
        return one.gtin != other.gtin or (is_device and one.is_accessory != other.is_accessory)
    if one.brand and other.brand and not _same_brand(one, other):
        return True
    if one.mpn and one.mpn == other.mpn:
        return bool(one.model or other.model) and one.is_accessory != other.is_accessory
    return bool(
        (one.model and other.model and one.model != other.model)
        or (one.colours and other.colours and one.colours.isdisjoint(other.colours))
        or _are_other_packs(one, other)
        or _are_other_capacities(one, other)
        or _is_accessory_of(one, other)
        or _is_accessory_of(other, one)
    )


def _are_other_packs(one: Traits, other: Traits) -> bool:
    """A title that gives no count means one piece, unless the part number says that it is equal."""
    unstated = not (one.facts.get("pack") and other.facts.get("pack"))
    if unstated and _same_part(one, other):
        return False
    return one.facts.get("pack", _SINGLE) != other.facts.get("pack", _SINGLE)


def _are_other_capacities(one: Traits, other: Traits) -> bool:
    """For things such as drives and memory cards, whose size no vertical reads."""
    if DECISIVE_VARIANT in one.variant and DECISIVE_VARIANT in other.variant:
        return False
    left, right = (
        frozenset(amount + unit for unit in _CAPACITIES for amount in each.facts.get(unit, ()))
        for each in (one, other)
    )
    return _each_has_more(left, right)


def _same_part(one: Traits, other: Traits) -> bool:
    return one.part_number is not None and one.part_number == other.part_number


def _are_other_editions(one: Traits, other: Traits) -> bool:
    if all(other.editions.get(number, after) == after for number, after in one.editions.items()):
        return False
    if one.model and one.model == other.model:
        return False
    # In `10 Pro Series Cable` and `Pro Series Cable 10`, the word is not the number's.
    has_plus = any("plus" in after for each in (one, other) for after in each.editions.values())
    if _same_part(one, other) and not (has_plus or one.model or other.model):
        return False
    words = EDITIONS & one.words
    return has_plus or not words or words != EDITIONS & other.words


def _is_accessory_of(accessory: Traits, other: Traits) -> bool:
    """Titles are often misread as accessories, so two that name the same thing are excused."""
    if not accessory.is_accessory or other.is_accessory:
        return False
    same_part = _same_part(accessory, other) or accessory.part_number in other.codes
    same_thing = not accessory.accessory_words or accessory.accessory_words & other.accessory_words
    return bool(other.model) or not (same_part or (same_thing and not _made_for(accessory, other)))


def _made_for(accessory: Traits, other: Traits) -> bool:
    return any(code in accessory.fitted for code in (*other.codes, *other.spaced_codes))


def _same_brand(one: Traits, other: Traits) -> bool:
    """`Polk` and `Polk Audio` are one brand, and a shop may leave it to the title."""
    left, right = one.brand or one.first_word, other.brand or other.first_word
    if left == right:
        return bool(left)
    short, long = sorted((left, right), key=len)
    if len(short) > 3 and long.startswith(short):
        return True
    # Shops disagree on whether the brand is the maker, its parent or its product line.
    shares_mpn = one.mpn and one.mpn == other.mpn and len(one.mpn) >= _TELLING_MPN
    if one.brand and other.brand and not shares_mpn:
        return False
    return left in other.words or right in one.words


def _score_of_model(one: Traits, other: Traits) -> int:
    if (DECISIVE_VARIANT in one.variant) != (DECISIVE_VARIANT in other.variant):
        return DOUBTFUL - 1
    network_unknown = "network" not in one.variant or "network" not in other.variant
    if (one.mpn and other.mpn) or (network_unknown and one.names_network != other.names_network):
        return DOUBTFUL
    if _each_has_more(one.colours, other.colours) or _take_other_sides(one, other):
        return DOUBTFUL
    return (
        _SAME_MODEL
        + _SAME_VARIANT * (one.variant == other.variant)
        + _SAME_COLOUR * (one.colours == other.colours)
        + round(20 * _word_likeness(one, other))
    )


def _score_of_titles(one: Traits, other: Traits) -> float:
    likeness = _word_likeness(one, other)
    codes = compare_codes(one, other)
    same_brand = _same_brand(one, other)
    points = max(
        (_CODE + _SAME_MAKER * same_brand) * codes.evidence + _WORDS_BESIDE_CODE * likeness,
        _score_of_words(one, other, likeness) + _UNSHARED_CODES[codes.sides_with_own],
    )
    points += _RIVAL_CODE * codes.has_rivals + _LOOSE_CODE * codes.looseness
    # A shared part number outweighs small disagreements, which are mostly slips.
    same_part = _same_part(one, other)
    doubt = 0.2 if same_part else 0.5 if codes.evidence >= 1 else 1.0
    # Titles that are alike but for a swapped detail come from one range, not from one product.
    is_alike = likeness >= _SIBLING_LIKENESS and not same_part
    return (
        points
        + _SAME_PART * same_part
        + doubt * _OTHER_AMOUNT * _disagreements(one, other)
        + doubt * _OTHER_TARGET * _each_has_more(one.fitted, other.fitted)
        + doubt * _OTHER_THING * _are_unlike(one.accessory_words, other.accessory_words)
        + _OTHER_FIRST_WORD * (1 - likeness) * (not same_part and not same_brand)
        + _OTHER_MAKER * (not same_part and not same_brand and codes.evidence < _FIRM_CODE)
        + _IMITATION * (not same_part and (_imitates(one, other) or _imitates(other, one)))
        + doubt * _UNSHARED_NUMBERS * _each_has_more(one.numbers, other.numbers)
        + _OWN_MODELS * (codes.both_have_own_model and codes.evidence > 0 and not same_part)
        + _OTHER_FINISH * (_adds_a_finish(one, other) or _adds_a_finish(other, one))
        + _SIBLING * (is_alike and _each_has_more(one.figures, other.figures))
        + _SIBLING * (is_alike and codes.evidence < _FIRM_CODE and _swap_a_word(one, other))
        + _OTHER_SIZE * (bool(one.size and other.size) and one.size != other.size)
    )


def _score_of_words(one: Traits, other: Traits, likeness: float) -> float:
    """With no code to go by, one title must say next to nothing that the other does not."""
    said = min(len(each.words) + len(each.codes) + bool(each.brand) for each in (one, other))
    if said < _FEWEST_WORDS or not EDITIONS.isdisjoint(one.words ^ other.words):
        return 0.0
    return (
        _WORDS_ALONE * likeness
        + _SWAPPED_WORD * _swap_a_word(one, other)
        + _UNSHARED_NUMBERS * (one.numbers != other.numbers)
        + _OTHER_COLOURS * (bool(one.colours and other.colours) and one.colours != other.colours)
        + _OTHER_FIGURE * _each_has_more(one.figures, other.figures)
    )


def _translates(chinese: Traits, english: Traits) -> bool:
    """`苹果 AirPods Pro 2 耳机`: Chinese shops keep a product's own name in Latin letters."""
    if not (chinese.brand and chinese.brand == english.brand and chinese.kinds):
        return False
    name = frozenset(filter(str.isascii, chinese.words))
    rest = english.words - name
    return (
        bool(name - EDITIONS)
        and name < chinese.words
        and name <= english.words
        and len(rest) <= _MOST_UNTRANSLATED_WORDS
        and all(word.isascii() and word not in EDITIONS for word in rest)
        and (chinese.kinds, chinese.figures) == (english.kinds, english.figures)
        and not (chinese.codes or english.codes or chinese.is_accessory or english.is_accessory)
        and not _disagreements(chinese, english)
    )


def _swap_a_word(one: Traits, other: Traits) -> bool:
    return _each_has_more(one.words | one.colours, other.words | other.colours)


def _adds_a_finish(one: Traits, plain: Traits) -> bool:
    """Its part number has one more letter, which does not stand for the colour of `plain`."""
    long, short = one.part_number, plain.part_number
    if not (long and short and plain.colours and long[:-1] == short):
        return False
    return kinship(long, short, one, plain) == Kinship.COUSIN


def _imitates(one: Traits, original: Traits) -> bool:
    """Makers of compatible parts lead with their own name, then the original's and its code."""
    return original.brand in one.other_brands and one.first_word not in original.words


def _are_unlike(one: frozenset[str], other: frozenset[str]) -> bool:
    return bool(one and other) and one.isdisjoint(other)


def _word_likeness(one: Traits, other: Traits) -> float:
    """From 0 to 1. A word that only the longer title has counts less against it."""
    fewer, more = sorted((len(one.words), len(other.words)))
    if not fewer:
        return float(not more)
    shared = len(one.words & other.words)
    return (shared / fewer + shared / more) / 2


def _disagreements(one: Traits, other: Traits) -> int:
    facts = one.facts.items()
    return sum(_each_has_more(values, other.facts.get(key, values)) for key, values in facts)


def _take_other_sides(one: Traits, other: Traits) -> bool:
    sides = ((key, values) for key, values in one.facts.items() if key.startswith(CONTRAST))
    return any(values.isdisjoint(other.facts.get(key, values)) for key, values in sides)


def _each_has_more(one: frozenset[str], other: frozenset[str]) -> bool:
    return not (one <= other or other <= one)
