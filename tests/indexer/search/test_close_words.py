from random import Random

import pytest
from rapidfuzz.distance import OSA

from indexer.query.close_words import CloseWords


@pytest.mark.parametrize("most_edits", [1, 2])
def test_it_finds_what_comparing_every_word_finds(most_edits):
    random = Random(1)
    words = sorted(
        {"".join(random.choices("abcdefgz", k=random.randint(5, 8))) for _ in range(400)}
    )
    close, others = CloseWords(words), 0
    for word in words:
        at = random.randrange(len(word))
        typed = word[:at] + random.choice(["", "x", "xa"]) + word[at + 1 :]
        expected = {w: edits for w in words if (edits := OSA.distance(typed, w)) <= most_edits}
        assert dict(close.within(typed, most_edits)) == expected
        others += len(expected.keys() - {word})
    assert others


def test_an_empty_vocabulary_has_no_close_words():
    assert list(CloseWords([]).within("phone", 2)) == []
