"""Turns pinyin, or its initials, into the Chinese that this catalogue is likeliest to mean."""

import math
from functools import lru_cache
from heapq import nlargest
from itertools import compress

from indexer.query.characters import characters
from indexer.query.frequencies import Frequencies
from indexer.query.vocabulary import Vocabulary
from indexer.terms import pairs

LONGEST_PINYIN = 30
MOST_INITIALS = 6
_LONGEST_SYLLABLE = 6
_CHARACTERS_PER_SOUND = 24
_PATHS_KEPT = 16
# What it costs that two characters never meet in the catalogue, as at the joint of two words.
_JOINT = math.log(0.01)
_TAUGHT_WORD = math.log(8)
_NONE = frozenset[str]()


@lru_cache(maxsize=4096)
def _starting_with(letters: str) -> list[str]:
    table = characters()
    return [
        char
        for syllable, chars in table.by_syllable.items()
        if syllable.startswith(letters)
        for char in chars
        if table.readings(char)[0] == syllable
    ]


def _syllables(letters: str, unfinished: bool) -> list[list[str]]:
    """The ways to cut `letters` into syllables, those with the fewest first."""
    known = characters().by_syllable
    ways: dict[int, list[list[str]]] = {0: [[]]}
    for end in range(1, len(letters) + 1):
        found = [
            [*way, piece]
            for start in range(max(0, end - _LONGEST_SYLLABLE), end)
            if (piece := letters[start:end]) in known
            or (unfinished and end == len(letters) and _starting_with(piece))
            for way in ways[start]
        ]
        ways[end] = sorted(found, key=len)[:2]
    return ways[len(letters)]


def is_pinyin(letters: str, unfinished: bool = False) -> bool:
    return len(letters) <= LONGEST_PINYIN and bool(_syllables(letters, unfinished))


def decode(
    letters: str,
    vocabulary: Vocabulary,
    frequencies: Frequencies,
    *,
    unfinished: bool,
    initials: bool,
) -> list[str]:
    """Likeliest first. With `unfinished`, the last syllable may be only begun."""
    if not 2 <= len(letters) <= LONGEST_PINYIN:
        return []
    by_syllable = characters().by_syllable
    spellings = [
        [
            _starting_with(piece) if unfinished and at == len(way) - 1 else by_syllable[piece]
            for at, piece in enumerate(way)
        ]
        for way in _syllables(letters, unfinished)
    ]
    scored = [path for sounds in spellings for path in _likeliest(sounds, vocabulary, frequencies)]
    if initials and not scored and len(letters) <= MOST_INITIALS:
        sounds = list(map(_starting_with, letters))
        scored = _likeliest(sounds, vocabulary, frequencies) if all(sounds) else []
    return list(dict.fromkeys(text for _, text in sorted(scored, reverse=True)))


def _likeliest(
    sounds: list[list[str]], vocabulary: Vocabulary, df: Frequencies
) -> list[tuple[float, str]]:
    """A beam search over the catalogue's character pairs. Each sound lists its characters."""
    df.fetch([char for chars in sounds for char in chars])
    taught = vocabulary.taught_pairs
    choices: list[list[str]] = []
    for at, chars in enumerate(sounds):
        # The characters of a taught word stay in, however rare they are.
        later = set(sounds[at + 1]) if at + 1 < len(sounds) else set()
        kept = {c for c in chars if not later.isdisjoint(taught.get(c, ()))}
        if choices:
            kept |= {c for first in choices[-1] for c in taught.get(first, ())} & set(chars)
        common = sorted(filter(df.get, chars), key=df.__getitem__)[-_CHARACTERS_PER_SOUND:]
        choices.append(sorted(kept.union(common)))
    size = df.view.size + 1
    # Each path is a score, a text, and whether its last two characters ever meet.
    paths = [(math.log((df[char] + 1) / size), char, len(choices) == 1) for char in choices[0]]
    for chars, sound in zip(choices[1:], sounds[1:], strict=True):
        if len(sound) > _CHARACTERS_PER_SOUND:
            # A rare character may be the usual one after the last: the 牙 of 蓝牙.
            usual = (vocabulary.followers(text[-1]) for _, text, _ in nlargest(_PATHS_KEPT, paths))
            chars = sorted(set(sound).intersection("".join(usual)).union(chars))
        steps = _steps(list({text[-1] for _, text, _ in paths}), chars, taught, df)
        words = [
            (score + step, text + char, True)
            for score, text, _ in paths
            for step, char in steps.get(text[-1], ())
        ]
        # Every character must be part of some word: a joint cannot follow a joint.
        joints = [
            (score + _JOINT + math.log((df[char] + 1) / size), text + char, False)
            for score, text, _ in nlargest(1, [path for path in paths if path[2]])
            for char in chars
        ]
        paths = nlargest(_PATHS_KEPT, words) + joints
    return nlargest(_PATHS_KEPT, [(score, text) for score, text, is_whole in paths if is_whole])


def _steps(
    lasts: list[str], chars: list[str], taught: dict[str, set[str]], df: Frequencies
) -> dict[str, list[tuple[float, str]]]:
    """For each of `lasts`, those of `chars` that follow it somewhere, and how likely that is."""
    terms = pairs(lasts, chars)
    met = {
        term: 0
        for last in lasts
        for term in pairs(last, taught.get(last, _NONE).intersection(chars))
    }
    counts = df.view.frequencies(terms)
    met.update(compress(zip(terms, counts, strict=True), counts))
    steps: dict[str, list[tuple[float, str]]] = {}
    for term, together in met.items():
        last, char = term[0], term[-1]
        is_taught = char in taught.get(last, _NONE)
        step = math.log((together + is_taught) / (df[last] + 1)) + _TAUGHT_WORD * is_taught
        steps.setdefault(last, []).append((step, char))
    return steps
