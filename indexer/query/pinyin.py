"""Turns pinyin, or its initials, into the Chinese that this catalogue is likeliest to mean."""

import math
from functools import cache
from heapq import nlargest

from indexer.query.characters import characters
from indexer.query.frequencies import Frequencies
from indexer.query.vocabulary import Vocabulary
from indexer.terms import pair

LONGEST_PINYIN = 30
MOST_INITIALS = 6
_LONGEST_SYLLABLE = 6
_CHARACTERS_PER_SOUND = 30
_PATHS_KEPT = 8
# What it costs that two characters never meet in the catalogue, as at the joint of two words.
_JOINT = math.log(0.01)
_TAUGHT_WORD = math.log(8)


@cache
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
            or (unfinished and end == len(letters) and any(s.startswith(piece) for s in known))
            for way in ways[start]
        ]
        ways[end] = sorted(found, key=len)[:2]
    return ways[len(letters)]


def decode(
    letters: str, vocabulary: Vocabulary, frequencies: Frequencies, *, unfinished: bool = False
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
    if not scored and len(letters) <= MOST_INITIALS:
        scored = _likeliest(list(map(_starting_with, letters)), vocabulary, frequencies)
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
        common = nlargest(_CHARACTERS_PER_SOUND, (c for c in chars if df[c]), key=df.__getitem__)
        choices.append(sorted(kept.union(common)))
    size = df.view.size + 1
    paths = [(math.log((df[char] + 1) / size), char) for char in choices[0]]
    for chars in choices[1:]:
        df.fetch({pair(text[-1], char) for _, text in paths for char in chars})
        longer = []
        for score, text in paths:
            last = text[-1]
            # Every character must be part of some word: a joint cannot follow a joint.
            may_end = len(text) > 1 and _meet(text[-2], last, taught, df)
            for char in chars:
                if together := _meet(last, char, taught, df):
                    bonus = _TAUGHT_WORD * (char in taught.get(last, ()))
                    step = math.log(together / (df[last] + 1)) + bonus
                    longer.append((score + step, text + char))
                elif may_end:
                    longer.append((score + _JOINT + math.log((df[char] + 1) / size), text + char))
        ends_in_word = [path for path in longer if _meet(path[1][-2], path[1][-1], taught, df)]
        paths = list({*nlargest(_PATHS_KEPT, ends_in_word), *nlargest(40, longer)})
    whole = [(s, t) for s, t in paths if len(t) == 1 or _meet(t[-2], t[-1], taught, df)]
    return nlargest(_PATHS_KEPT, whole)


def _meet(left: str, right: str, taught: dict[str, set[str]], df: Frequencies) -> int:
    return df[pair(left, right)] + (right in taught.get(left, ()))
