"""Reads from an offer all that matching compares. Nothing here depends on any other offer."""

import re
import tomllib
from functools import lru_cache
from importlib.resources import files
from itertools import pairwise

import msgspec

from catalog.home import Home
from catalog.matching.families import NETWORK
from catalog.offers import Offer, read_sheet
from catalog.text import HAN, HAN_RUN, fold, squeeze
from catalog.wordlists import any_word

# Where only one of two offers of a model states this, they may well be different variants.
DECISIVE_VARIANT = "storage_gb"
CONTRAST = "contrast"  # starts the keys of those facts that are no amounts

# Longer titles only add sales words, and a description names its own model early or not at all.
_TITLE_CHARACTERS = 250
_DESCRIPTION_CHARACTERS = 100
_MOST_CODES = 8

_WORDS = tomllib.loads(files(__package__).joinpath("words.toml").read_text(encoding="utf-8"))
_FILLER = frozenset(_WORDS["filler"])
EDITIONS = frozenset(_WORDS["editions"])
_COLOURS = {name: colour for colour, names in _WORDS["colours"].items() for name in names}
_UNITS = {name: unit for unit, names in _WORDS["units"].items() for name in names}
_MARKS = {name: mark for mark, names in _WORDS["marks"].items() for name in names}
_CONTRASTS = {
    name: (f"{CONTRAST} {group}", str(place))
    for group, members in enumerate(_WORDS["contrasts"])
    for place, names in enumerate(members)
    for name in names.split()
}

_LETTER = rf"[^\W_{HAN}]"
_TOKEN = re.compile(rf"{_LETTER}+(?:[-/.]{_LETTER}+)*")
_FIRST_WORD = re.compile(rf"\W*(?:(?:the|an?|new) )?({_TOKEN.pattern}|[{HAN}]{{1,2}})")
_JOINERS = re.compile(r"[-/.]")
_HAS_DIGIT = re.compile("[0-9]").search
_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]*[1-9])?")
_HAN_FILLER = re.compile(any_word(_WORDS["han_filler"]))
_PREAMBLE = re.compile(rf"^(?:\s*(?:{_HAN_FILLER.pattern}|【[^】]{{0,30}}】))+\s*")
_MARK = re.compile(any_word(_MARKS))
_HAN_CONTRAST = re.compile(any_word(name for name in _CONTRASTS if not name.isascii()))
_HAN_COLOUR = re.compile(
    f"[{''.join(n for n in _COLOURS if not n.isascii())}](?=色|[^{HAN}]|$)"
    f"|(?![{_WORDS['not_colours']}])[{HAN}](?=色(?![{HAN}]))"
)
_KINDS = {name: kind for kind, names in _WORDS["kinds"].items() for name in names}
_HAN_KIND = re.compile(any_word(name for name in _KINDS if not name.isascii()))
_PHRASES = {phrase: word for word, phrases in _WORDS["phrases"].items() for phrase in phrases}
_PHRASE = re.compile(any_word(_PHRASES))
_DIMENSIONS = re.compile(r"(?<![a-z0-9.-])([0-9]{3,4}) x (?=[0-9]{3,4}(?![0-9]))")
_UNIT = "|".join(map(re.escape, sorted(_UNITS, key=len, reverse=True)))
_AMOUNT = re.compile(
    rf"(?<![a-z0-9.])(?<![a-z0-9]-)([0-9]+(?:[./][0-9]+)?(?:-[0-9]+(?:/[0-9]+)?)?)"
    rf"[ -]?({_UNIT})(?![a-z0-9]|(?<=w)/)"
)
# Figures that describe a product without naming it: 1080p, 2.4GHz, 10/100, 4x, 7.1-channel, MP3.
_FIGURE = re.compile(
    r"[0-9]{1,3}(?:[./][0-9]+)+(?:-?[a-z]+)?|[0-9]{1,3}-(?:in-[0-9]+|[a-z]{3,})|[0-9]+(?:[gkm]?hz|mp|bit|rpm)"
    r"|(?:480|720|1080)[pi]|(?:[0-9]{1,2}|[0-9]{2,3}0)[gmvwx]|[0-9]+[gmk]b(?:ps|/s)|[48]k|[23]d|mp[34]|usb[0-9.]+|cat[5-7]e?|(?:g|lp)?ddr[2-6]|f/.*"
    r"|[0-9.]+(?:x[0-9.]+)+|(?:sata|class|cl|rev|gen|rj-?)[0-9]{1,2}|20[0-3][0-9]|[0-9]{1,2}(?:st|nd|rd|th)"
    r"|(?:32|64|128|256|512)g|x{0,3}[sml]/1[5-9][05]|1[5-9][05]/x{0,3}[sml]|[2-6][0-9]00k"
)
_EDITION = re.compile(
    rf"([0-9]+)[a-z]?(?![a-z0-9.])|([0-9]+)[a-z]??(?=(?:{'|'.join(EDITIONS)})(?![a-z]))"
)
_EDITION_WORDS = re.compile(rf"(?:[ -]?(?:{'|'.join(EDITIONS)})(?![a-z])|\+(?! ?[0-9]))*")
# Shops end a title with the maker's part number: `Soft Case - LCS-CSJ/B`.
_PART_NUMBER = re.compile(
    r" [-–] ((?:[A-Z0-9]{2,4} )?(?:[A-Z0-9][-./]?){4,24}|(?=\S*[0-9])(?:[a-zA-Z0-9][-./]?){4,24})$"
)
_SIZE = re.compile(r"(?<![a-z0-9.-])([0-9]{1,3}(?:\.5)?|[2-5]?x{0,3}[sl]|m)码?\)?$")
_NUMERALS = {"ii": "2", "iii": "3", "iv": "4"}


class Traits(msgspec.Struct, array_like=True, gc=False):
    """Stored packed, by position: a new field goes last, with a default."""

    site_id: int
    brand: str | None  # stated, or known to the verticals
    first_word: str  # most titles start with their brand
    other_brands: frozenset[str]  # named in the title of an offer whose own brand is unknown
    gtin: str | None  # 14 digits, with a right check digit
    mpn: str | None
    part_number: str | None  # the MPN, or what looks like one at the end of the title
    is_accessory: bool
    accessory_words: frozenset[str]  # `case`, `battery`: in the title, whether or not it is one
    kinds: frozenset[str]  # `earphones`, `camera`: in either language
    family_key: str | None
    model: str | None  # the same, where a vertical says that any other key is another model
    names_network: bool  # its model's name ends in 4G or 5G
    variant: dict[str, str]  # the attributes that tell variants apart
    marks: frozenset[str]  # such as `used`
    colours: frozenset[str]
    facts: dict[str, frozenset[str]]  # amounts by unit, and sides taken in `contrasts`
    editions: dict[str, str]  # what follows each number: `70` has `proplus`
    codes: tuple[str, ...]  # model and part numbers, without their punctuation
    spaced_codes: frozenset[str]  # what would be one if a space were left out
    described_codes: tuple[str, ...]
    fitted: frozenset[str]  # the words and codes of what it is made for
    numbers: frozenset[str]  # too short to be codes
    figures: frozenset[str]  # every number that stands outside its codes
    size: str | None  # clothes and shoes share a code, and end their title with the size
    words: frozenset[str]  # Chinese as pairs of characters


class TraitReader:
    def __init__(self, home: Home) -> None:
        attributes = home.verticals.attributes
        self._variant_keys = [key for key, attribute in attributes.items() if attribute.variant]
        self._brands = home.titles.brands
        self._fits = home.titles.accessories.fits
        self._includes = home.titles.accessories.includes
        listed = (
            *home.verticals.words.get("accessories", ()),
            *home.verticals.words.get("parts", ()),
        )
        self._accessory_word = re.compile(any_word(listed, plural=True))
        self._device_name = re.compile(
            rf"(?:{self._brands.mention.pattern})(?: ?[a-z]*[0-9]\w*)+", re.A
        )

    def read(self, offer: Offer) -> Traits:
        sheet = read_sheet(offer.sheet)
        whole = fold(offer.name[:_TITLE_CHARACTERS])
        title = _PREAMBLE.sub("", whole) or whole
        first = _FIRST_WORD.match(title)
        brand, brand_end = self._brands.leading(title, 0)
        title = title[brand_end:] if brand else title.removeprefix(f"{fold(offer.brand or '')} ")
        title = _PHRASE.sub(lambda found: f" {_PHRASES[found[0]]} ", title)
        title = _DIMENSIONS.sub(r"\1x", title) if " x " in title else title
        facts: dict[str, set[str]] = {}
        for amount, unit in _AMOUNT.findall(title):
            facts.setdefault(_UNITS[unit], set()).add(amount.removesuffix(".0"))
        amounts = list(facts.values())
        plain = _AMOUNT.sub(" ", title) if facts else title
        own, fitted = self._own_and_fitted(plain)
        if sheet.is_accessory:
            fitted = " ".join([fitted, *self._device_name.findall(own)])
            own = self._device_name.sub(" ", own)
        tokens = _TOKEN.findall(own)
        extras = self._includes.search(own)
        accessory_words = self._accessory_word.findall(
            own, 0, extras.start() if extras else len(own)
        )
        fitted_tokens = _TOKEN.findall(fitted)
        words, numbers = _words(tokens + fitted_tokens)
        colours = {_COLOURS[word] for word in words if word in _COLOURS}
        contrasts = [word for word in words if word in _CONTRASTS]
        kinds = list(words & _KINDS.keys())
        words -= _COLOURS.keys()
        if not title.isascii():
            colours.update(_COLOURS.get(char, char) for char in _HAN_COLOUR.findall(title))
            contrasts += _HAN_CONTRAST.findall(title)
            kinds += _HAN_KIND.findall(title)
            words.update(_character_pairs(plain))
        for group, side in map(_CONTRASTS.__getitem__, contrasts):
            facts.setdefault(group, set()).add(side)
        mpn = _stated_mpn(offer.mpn)
        titled_part = _part_number(offer.name)
        part_number = mpn or titled_part
        codes = _codes(tokens)
        if part_number and not any(part_number.endswith(code) and len(code) > 4 for code in codes):
            codes = (*codes, part_number)
        described = fold((offer.description or "")[:_DESCRIPTION_CHARACTERS])
        described_tokens = _TOKEN.findall(self._own_and_fitted(_AMOUNT.sub(" ", described))[0])
        mentions = () if sheet.brand_key else self._brands.mention.findall(title)
        family_key = None if sheet.is_accessory else sheet.family_key
        # A title that merely mentions a device leaves its part number in the key.
        is_model = sheet.vertical and not (titled_part and sheet.model_key.endswith(titled_part))
        network = NETWORK.search(sheet.model_key) if sheet.vertical else None
        attributes = sheet.attributes
        variant = {key: str(attributes[key]) for key in self._variant_keys if key in attributes}
        if network or "has_5g" in attributes:
            variant["network"] = network[1] if network else "5g" if attributes["has_5g"] else "4g"
        return Traits(
            site_id=offer.site_id,
            brand=sheet.brand_key,
            first_word=_JOINERS.sub("", first[1]) if first else "",
            other_brands=frozenset(map(self._brands.key, mentions)),
            gtin=checked_gtin(offer.gtin),
            mpn=mpn,
            part_number=part_number,
            is_accessory=sheet.is_accessory,
            accessory_words=frozenset(map(_singular, accessory_words)),
            kinds=frozenset(map(_KINDS.__getitem__, kinds)),
            family_key=family_key,
            model=family_key if is_model else None,
            names_network=network is not None,
            variant=variant,
            marks=frozenset(_MARKS[word] for word in _MARK.findall(whole)),
            colours=frozenset(colours),
            facts={key: frozenset(values) for key, values in facts.items()},
            editions=_editions(plain),
            codes=tuple(dict.fromkeys(codes)),
            spaced_codes=_spaced_codes(tokens),
            described_codes=_codes(described_tokens),
            fitted=frozenset(_JOINERS.sub("", t) for t in fitted_tokens if _HAS_DIGIT(t)),
            numbers=frozenset(numbers),
            figures=_figures(tokens + fitted_tokens).union(*amounts),
            size=size[1] if (size := _SIZE.search(title)) else None,
            words=frozenset(words),
        )

    def _own_and_fitted(self, text: str) -> tuple[str, str]:
        """`Battery for D90 - EN-EL3e` is not a D90. What it fits ends at the next dash."""
        fits = self._fits.search(text)
        if fits is None:
            return text, ""
        fitted, _, rest = text[fits.end() :].partition(" - ")
        return f"{text[: fits.start()]} - {rest}", fitted


def checked_gtin(digits: str | None) -> str | None:
    """The 14-digit form, unless the check digit is wrong or the number is a placeholder."""
    if not digits or len(set(digits[:-1].lstrip("0"))) < 2 or "123456789" in digits:
        return None
    full = digits.zfill(14)
    total = sum(int(digit) * (1 if at % 2 else 3) for at, digit in enumerate(full))
    return full if total % 10 == 0 else None


def _stated_mpn(written: str | None) -> str | None:
    mpn = _JOINERS.sub("", squeeze(written)) if written else ""
    return mpn if len(mpn) > 2 and len(set(mpn)) > 1 else None


def _part_number(name: str) -> str | None:
    found = _PART_NUMBER.search(name) if " - " in name or " – " in name else None
    if found is None or (name.isupper() and not _HAS_DIGIT(found[1])):
        return None
    written = found[1].lower()
    describes = written in _COLOURS or _AMOUNT.search(written) or _FIGURE.fullmatch(written)
    return None if describes else _JOINERS.sub("", written).replace(" ", "")


@lru_cache(maxsize=100_000)
def _read_token(token: str) -> tuple[str | None, str | None, tuple[str, ...]]:
    """A token is a code, a short number, or words."""
    if not _HAS_DIGIT(token):
        parts = (part for part in _JOINERS.split(token) if part not in _FILLER)
        return None, None, tuple(map(_singular, parts))
    if _FIGURE.fullmatch(token):
        return None, None, (_JOINERS.sub("", token),)
    code = _JOINERS.sub("", token)
    return (None, code, ()) if code.isdigit() and len(code) < 3 else (code, None, ())


def _singular(word: str) -> str:
    known = word in _COLOURS or word in _CONTRASTS or word in EDITIONS
    return word[:-1] if len(word) > 3 and word[-1] == "s" and not known else word


def _words(tokens: list[str]) -> tuple[set[str], set[str]]:
    words: set[str] = set()
    numbers = set()
    for token in tokens:
        _, number, parts = _read_token(_NUMERALS.get(token, token))
        words.update(parts)
        if number:
            numbers.add(number)
    return words, numbers


def _codes(tokens: list[str]) -> tuple[str, ...]:
    codes = filter(None, (_read_token(token)[0] for token in tokens))
    return tuple(dict.fromkeys(codes))[:_MOST_CODES]


def _figures(tokens: list[str]) -> frozenset[str]:
    figures = (token for token in tokens if _HAS_DIGIT(token) and not _read_token(token)[0])
    return frozenset(_NUMBER.findall(" ".join(figures)))


def _spaced_codes(tokens: list[str]) -> frozenset[str]:
    """`Q 300`, `CSi A4`, `SP-565 UZ`, and hyphenated letters such as `LCS-CSJ`."""
    spaced = [token for token in tokens if "-" in token and not _HAS_DIGIT(token)]
    for left, right in pairwise(tokens):
        leads = not _HAS_DIGIT(left) and left not in _FILLER and _HAS_DIGIT(right)
        if leads or (len(right) <= 5 and right not in _FILLER and _read_token(left)[0]):
            spaced.append(left + right)
    return frozenset(_JOINERS.sub("", code) for code in spaced)


def _editions(text: str) -> dict[str, str]:
    editions: dict[str, str] = {}
    for number in _EDITION.finditer(text):
        after = _EDITION_WORDS.match(text, number.end())
        edition = after[0].replace("+", "plus").replace(" ", "").replace("-", "") if after else ""
        key = number[1] or number[2]
        editions[key] = editions.get(key) or edition
    return editions


def _character_pairs(text: str) -> list[str]:
    runs = HAN_RUN.findall(_HAN_FILLER.sub(" ", text))
    return [run[at : at + 2] for run in runs for at in range(max(1, len(run) - 1))]


def colours_abbreviated(suffix: str) -> frozenset[str]:
    """The colours that the end of a part number could stand for: `bl` is black or blue."""
    return _abbreviations(suffix) if suffix.isalpha() else frozenset()


@lru_cache(maxsize=10_000)
def _abbreviations(suffix: str) -> frozenset[str]:
    letters = re.compile(".*".join(suffix))
    found = {
        colour
        for colour, names in _WORDS["colours"].items()
        if letters.match(names[0]) or suffix in names
    }
    # Printers and makers of electronics write K for black, so that B can be blue.
    return frozenset(found | {"black"} if suffix == "k" else found)
