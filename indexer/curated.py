"""The operator's rules and the visitors' lessons, as parts of a plan."""

from collections import defaultdict
from urllib.parse import urlsplit

from catalog.curation import Rule, all_rules, rules_version
from catalog.home import Home
from catalog.lessons import lessons_version
from catalog.products import current_id
from catalog.sites import all_sites
from catalog.text import fold, squeeze
from indexer.learned import Learned
from indexer.plan import Ids, Label, Node, Phrase, Some, Term
from indexer.query.thesaurus import stems_of


def curated_version(home: Home) -> str:
    connection = home.database.held()
    return f"{rules_version(connection)} {lessons_version(connection)}"


class Curated:
    def __init__(self, home: Home, before: "Curated | None" = None) -> None:
        connection = home.database.held()
        kept = before and before.learned.version == lessons_version(connection)
        self.learned: Learned = before.learned if before and kept else Learned(home)
        rules: defaultdict[str, list[Rule]] = defaultdict(list)
        for rule in all_rules(connection):
            rules[rule.kind].append(rule)
        self._sites = all_sites(connection)
        self.synonyms = [rule.subject for rule in rules["synonym"]]
        self.words = [rule.subject for rule in rules["word"]]

        def product(text: str) -> int:
            return current_id(connection, int(text)) or int(text)

        self._pins: defaultdict[str, list[int]] = defaultdict(list)
        for rule in rules["pin"]:
            self._pins[squeeze(rule.subject)].append(product(rule.target))

        def affected(action: str) -> list[Node]:
            nodes = [_holding(rule.subject) for rule in rules[f"{action}_term"]]
            if ids := tuple({product(rule.subject) for rule in rules[f"{action}_product"]}):
                nodes.append(Ids(ids, (0.0,) * len(ids)))
            return nodes

        blocked, demoted = affected("block"), affected("demote")
        if sites := tuple(rule.subject for rule in rules["demote_site"]):
            demoted.append(Label("source", sites))
        self.blocked = Some(tuple(blocked)) if blocked else None
        self.demoted = Some(tuple(demoted)) if demoted else None

    def pinned(self, query: str) -> list[int]:
        """In the order in which they were pinned."""
        return list(dict.fromkeys(self._pins.get(squeeze(query), ()))) if self._pins else []

    def sources_called(self, folded: str) -> tuple[str, ...]:
        """The sources with this name, or at this host or under it."""
        return tuple(
            site.name
            for site in self._sites
            if fold(site.name) == folded
            or f".{urlsplit(site.url or '').hostname}".endswith(f".{folded}")
        )


def _holding(words: str) -> Node:
    stems = stems_of(words)
    return Phrase(stems) if len(stems) > 1 else Term(stems[0])
