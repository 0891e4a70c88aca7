"""All that reading a query draws on, kept in step with the index and the operator's rules."""

import threading
import time
from dataclasses import dataclass

from catalog.home import Home
from indexer.curated import Curated, curated_version
from indexer.engine import Engine, View
from indexer.query.conditions import ConditionReader
from indexer.query.filters import Prices
from indexer.query.frequencies import Frequencies
from indexer.query.thesaurus import Thesaurus
from indexer.query.vocabulary import Vocabulary
from indexer.query.words import WordReader

RULES_CHECK_SECONDS = 0.5
# Relearning the vocabulary costs time in step with the catalogue, so a large one does it seldom.
_VOCABULARY_SECONDS_PER_PRODUCT = 1 / 2000
_VOCABULARY_GROWTH = 1.1


@dataclass(frozen=True, slots=True)
class Context:
    home: Home
    view: View
    version: str  # differs after any change that could alter a result
    curated: Curated
    conditions: ConditionReader
    vocabulary: Vocabulary
    frequencies: Frequencies
    words: WordReader
    prices: Prices


class Contexts:
    def __init__(self, home: Home, engine: Engine) -> None:
        self._home = home
        self._engine = engine
        self._conditions = ConditionReader(home.verticals)
        self._changing = threading.Lock()
        self._latest: Context | None = None
        self._next_check = 0.0
        self._learnt_at = 0.0

    def current(self) -> Context:
        view, latest = self._engine.view(), self._latest
        if latest and latest.view is view and time.monotonic() < self._next_check:
            return latest
        with self._changing:
            self._latest = self._brought_up_to_date(view, self._latest)
            self._next_check = time.monotonic() + RULES_CHECK_SECONDS
            return self._latest

    def _brought_up_to_date(self, view: View, old: Context | None) -> Context:
        home = self._home
        rules = curated_version(home)
        version = f"{view.version} {rules}"
        if old and old.version == version and not self._is_outdated(old.vocabulary, view):
            return old
        curated = Curated(home, old.curated if old else None)
        if old and (curated.synonyms, curated.words) == (old.curated.synonyms, old.curated.words):
            thesaurus, vocabulary = old.vocabulary.thesaurus, old.vocabulary
        else:
            synonyms = [*home.verticals.synonyms, *curated.synonyms]
            thesaurus, vocabulary = Thesaurus(home.titles.brands, synonyms), None
        if vocabulary is None or self._is_outdated(vocabulary, view):
            vocabulary = Vocabulary(view, thesaurus, curated.words, home)
            self._learnt_at = time.monotonic()
        frequencies = Frequencies(view)
        words = WordReader(vocabulary, frequencies, home.verticals.words)
        prices = Prices(view, home.settings)
        return Context(
            home, view, version, curated, self._conditions, vocabulary, frequencies, words, prices
        )

    def _is_outdated(self, vocabulary: Vocabulary, view: View) -> bool:
        learnt = vocabulary.view
        return learnt.version != view.version and (
            view.size > _VOCABULARY_GROWTH * learnt.size
            or time.monotonic() - self._learnt_at > _VOCABULARY_SECONDS_PER_PRODUCT * learnt.size
        )
