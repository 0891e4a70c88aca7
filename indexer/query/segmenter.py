"""Cuts a query's Chinese into words, with jieba and the words that it has been taught."""

import logging
import threading
import warnings
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

_LONGEST_WORD = 8
# Enough for a taught word to beat the common words inside it.
_TAUGHT_FREQUENCY = 20_000
_USING = threading.Lock()  # or one thread could cut while another teaches


class _Jieba:
    """jieba's dictionary is too large to copy, so the words are taught to the one in a process."""

    def __init__(self, cache_folder: Path) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            import jieba

            jieba.setLogLevel(logging.ERROR)
            self.tokenizer = jieba.Tokenizer()
            # Its default is the shared temp folder, where anybody could plant a cache.
            self.tokenizer.tmp_dir = str(cache_folder)
            self.tokenizer.initialize()
        self.taught = frozenset[str]()
        self._own_total = self.tokenizer.total
        self._own_frequencies: dict[str, int] = {}

    def teach(self, words: frozenset[str]) -> None:
        """In place of those that it was taught before."""
        before, self.taught = self.taught, words
        if words == before:
            return
        known = self.tokenizer.FREQ
        known.update(self._own_frequencies)
        self._own_frequencies = {word: known.get(word, 0) for word in words}
        self.tokenizer.total = self._own_total
        for word, frequency in self._own_frequencies.items():
            self.tokenizer.add_word(word, max(_TAUGHT_FREQUENCY, frequency))


# Loaded only for Chinese: it takes half a second.
_load_jieba = cache(_Jieba)


class Segmenter:
    def __init__(self, cache_folder: Path, taught: Iterable[str]) -> None:
        self._folder = cache_folder
        self._taught = frozenset([word for word in taught if 1 < len(word) <= _LONGEST_WORD])
        self._jieba: _Jieba | None = None

    def cut(self, run: str) -> list[str]:
        """The words of a run of Han characters."""
        if len(run) == 1 or run in self._taught:
            return [run]
        with _USING:
            return list(self._tokenizer().cut(run, HMM=False))

    def parts(self, word: str) -> list[str]:
        """A long word's shorter words, which a title may hold apart: 老人手机 is 老人 and 手机."""
        parts, start = [], 0
        with _USING:
            known = self._tokenizer().FREQ
            while start < len(word):
                size = 2 if known.get(word[start : start + 2]) else 1
                # Of two overlapping words the commoner wins: 电饭锅 is 电 and 饭锅.
                if size == 2 and len(word) - start == 3:
                    size -= known.get(word[start + 1 :], 0) > known[word[start : start + 2]]
                parts.append(word[start : start + size])
                start += size
        return parts

    def has_word(self, texts: Iterable[str]) -> bool:
        with _USING:
            return any(map(self._tokenizer().FREQ.get, texts))

    def _tokenizer(self) -> Any:
        if self._jieba is None or self._jieba.taught is not self._taught:
            self._jieba = _load_jieba(self._folder)
            self._jieba.teach(self._taught)
        return self._jieba.tokenizer
