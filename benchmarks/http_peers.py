"""specseek, OpenSearch and Meilisearch over HTTP: how each is set up, loaded and asked.

Each returns ten full rows, an exact total, and the 30 commonest brands and categories. The peers
get each product's text as it is stored in SQL, and keep its ready-made card. They have less to do
than specseek: no folding of variants, no ranking signals, and no reading of prices or synonyms.
"""

import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

import click
import msgspec

from benchmarks.load import Call, ask, fetch, with_json
from benchmarks.product import get
from benchmarks.workload import FACETS, PAGE, PRICES, spaced
from catalog.database import in_chunks
from catalog.home import Home
from catalog.products import encoded_cards, indexables, product_ids
from indexer.document_columns import category_paths
from indexer.planning import FACET_SIZE
from indexer.query.segmenter import Segmenter
from tests.services import OpenSearch, Service
from tests.services.service import HOST

_TEXT_FIELDS = ("name", "brand", "shelf", "description", "specs")
_LINES = "application/x-ndjson"
_BULK_DOCUMENTS = 4000
_BULK_CLIENTS = 3


def write_documents(home: Home, currency: str | None, path: Path) -> None:
    """The products, as the JSON Lines that both peers load."""
    with home.database.reading() as connection, path.open("wb") as file:
        for ids in in_chunks(product_ids(connection), 10_000):
            cards = encoded_cards(connection, ids)
            for product in indexables(connection, ids):
                document = {
                    "id": product.id,
                    "name": product.name,
                    "brand": product.brand,
                    "shelf": product.category,
                    "description": product.description,
                    "specs": " ".join(product.specs.values()),
                    "category": category_paths(product.category or ""),
                    "price": product.prices.get(currency or ""),
                    "card": cards[product.id].decode(),
                }
                file.write(msgspec.json.encode({k: v for k, v in document.items() if v}) + b"\n")


class Contestant(Protocol):
    name: str
    service: Service

    def search(self, query: str, needs_filling: bool, by_price: bool) -> Call: ...

    def found(self, answer: Any) -> tuple[int, int]:
        """The total, and how many rows came."""

    def suggest(self, prefix: str) -> Call | None: ...


class Peer(Contestant, Protocol):
    def load(self, documents: Path) -> None:
        """Into a new index. It returns when they are searchable, and is timed."""

    def settle(self) -> None:
        """Whatever else makes searches quicker. It is not timed."""

    def count(self) -> int: ...


class Ours:
    NAME = "specseek"

    def __init__(self, service: Service, variant: str = "", **parameters: object) -> None:
        self.name = self.NAME + variant
        self.service = service
        self._parameters = {"facets": ",".join(FACETS), **parameters}

    def search(self, query: str, needs_filling: bool, by_price: bool) -> Call:
        price = {"price_min": PRICES[0], "price_max": PRICES[1], "sort": "price_asc"}
        return get("/api/search", q=query, **self._parameters, **(price if by_price else {}))

    def found(self, answer: Any) -> tuple[int, int]:
        return answer["total"], len(answer["hits"])

    def suggest(self, prefix: str) -> Call | None:
        return get("/api/suggest", q=prefix)


class OpenSearchPeer:
    """One shard, merged to one segment, with one field of characters, bigrams and stems.

    Queries reach it already cut into words by jieba, which costs it nothing. To fill a page it
    counts the full matches and takes the ten best of any word without counting them, as we do.
    """

    name = "OpenSearch"

    def __init__(self, folder: Path, heap: str) -> None:
        self.service: Service = OpenSearch(folder=folder, heap=heap, full_speed=True)
        self._segmenter = Segmenter(folder.parent, ())

    def _ask(self, call: Call) -> Any:
        return ask(self.service.port, call)

    def load(self, documents: Path) -> None:
        self._ask(Call("/products?ignore_unavailable=true", method="DELETE"))
        self._ask(with_json("/products", _opensearch_index(), "PUT"))
        bodies = _bulk_bodies(documents)
        with ThreadPoolExecutor(_BULK_CLIENTS) as pool:
            running = [pool.submit(self._send, body) for body in islice(bodies, 2 * _BULK_CLIENTS)]
            for body in bodies:
                running.pop(0).result()
                running.append(pool.submit(self._send, body))
            for future in running:
                future.result()
        self._ask(Call("/products/_refresh", method="POST"))

    def _send(self, body: bytes) -> None:
        if self._ask(Call("/products/_bulk?filter_path=errors", body, "POST", _LINES))["errors"]:
            raise click.ClickException("OpenSearch refused some documents.")

    def settle(self) -> None:
        for step in ("_forcemerge?max_num_segments=1", "_refresh", "_flush"):
            self._ask(Call(f"/products/{step}", method="POST"))

    def count(self) -> int:
        self._ask(Call("/_cluster/health?wait_for_status=green&timeout=120s"))
        return int(self._ask(Call("/products/_count?ignore_unavailable=true"))["count"])

    def search(self, query: str, needs_filling: bool, by_price: bool) -> Call:
        words = spaced(query, self._segmenter)
        limits = [{"range": {"price": {"gte": PRICES[0], "lte": PRICES[1]}}}] if by_price else []

        def page(operator: str) -> dict[str, object]:
            match = {"match": {"text": {"query": words, "operator": operator}}}
            return {"query": {"bool": {"must": match, "filter": limits}}, "size": PAGE}

        counted = page("and") | {
            "track_total_hits": True,
            "aggs": {name: {"terms": {"field": name, "size": FACET_SIZE}} for name in FACETS},
            **({"sort": [{"price": "asc"}]} if by_price else {}),
        }
        if not needs_filling:
            return with_json("/products/_search", counted)
        both = [{}, counted, {}, page("or") | {"track_total_hits": False}]
        return Call("/products/_msearch", msgspec.json.Encoder().encode_lines(both), "POST", _LINES)

    def found(self, answer: Any) -> tuple[int, int]:
        parts = answer.get("responses", [answer])
        return parts[0]["hits"]["total"]["value"], len(parts[-1]["hits"]["hits"])

    def suggest(self, prefix: str) -> Call | None:
        return None


def _opensearch_index() -> dict[str, object]:
    def analyser(grams: str) -> dict[str, object]:
        return {"tokenizer": "standard", "filter": ["cjk_width", "lowercase", grams, "porter_stem"]}

    copied = {"type": "text", "index": False, "copy_to": "text"}
    facet = {"type": "keyword", "eager_global_ordinals": True}
    return {
        "settings": {
            "number_of_shards": 1,
            "number_of_replicas": 0,
            "refresh_interval": -1,
            "translog": {"durability": "async", "flush_threshold_size": "4gb"},
            "requests.cache.enable": False,
            "analysis": {
                "filter": {"both_grams": {"type": "cjk_bigram", "output_unigrams": True}},
                "analyzer": {"stored": analyser("both_grams"), "typed": analyser("cjk_bigram")},
            },
        },
        "mappings": {
            "dynamic": False,
            "_source": {"includes": ["id", "card"]},
            "properties": {
                **dict.fromkeys(_TEXT_FIELDS, copied),
                "text": {"type": "text", "analyzer": "stored", "search_analyzer": "typed"},
                "brand": facet | {"copy_to": "text"},
                "category": facet,
                "price": {"type": "double"},
            },
        },
    }


def _bulk_bodies(documents: Path) -> Iterator[bytes]:
    action = b'{"index":{}}\n'
    with documents.open("rb") as file:
        while lines := list(islice(file, _BULK_DOCUMENTS)):
            yield action + action.join(lines)


@dataclass(kw_only=True)
class Meilisearch(Service):
    name = "meilisearch"
    shuns_root = False

    program: str

    def prepare(self) -> list[str]:
        options = ["--no-analytics", "--log-level=WARN", "--http-payload-size-limit=20GB"]
        return [self.program, f"--http-addr={HOST}:{self.port}", *options]

    def answers(self) -> bool:
        try:
            return bool(fetch(self.port, Call("/health")))
        except OSError:
            return False


class MeilisearchPeer:
    """Its defaults, with the settings made first and all documents in one task.

    To fill a page it drops words from the end.
    """

    name = "Meilisearch"

    def __init__(self, folder: Path, prefix: Path | None) -> None:
        program = shutil.which("meilisearch", path=prefix and prefix / "bin")
        if program is None:
            raise click.ClickException(
                "Cannot find `meilisearch`. Run `micromamba create -p FOLDER -c conda-forge"
                " opensearch meilisearch`, and pass `--peers-in FOLDER`."
            )
        self.service: Service = Meilisearch(folder=folder, program=program)

    def _finish(self, call: Call) -> Any:
        """Returns the task's error, if it has one."""
        port = self.service.port
        task = Call(f"/tasks/{ask(port, call)['taskUid']}")
        while (state := ask(port, task))["status"] in ("enqueued", "processing"):
            time.sleep(0.1)
        return state["error"]

    def load(self, documents: Path) -> None:
        settings = {
            "searchableAttributes": _TEXT_FIELDS,
            "displayedAttributes": ["id", "name", "card"],
            "filterableAttributes": [*FACETS, "price"],
            "sortableAttributes": ["price"],
            "rankingRules": ["words", "sort", "typo", "proximity", "attribute", "exactness"],
            "pagination": {"maxTotalHits": 2**31},
            "faceting": {"maxValuesPerFacet": FACET_SIZE, "sortFacetValuesBy": {"*": "count"}},
        }
        self._finish(Call("/indexes/products", method="DELETE"))
        for call in (
            with_json("/indexes/products/settings", settings, "PATCH"),
            Call("/indexes/products/documents", documents.read_bytes(), "POST", _LINES),
        ):
            if error := self._finish(call):
                raise click.ClickException(f"Meilisearch failed: {error['message']}")

    def settle(self) -> None:
        pass

    def count(self) -> int:
        indexes = ask(self.service.port, Call("/stats"))["indexes"]
        return int(indexes.get("products", {}).get("numberOfDocuments", 0))

    def search(self, query: str, needs_filling: bool, by_price: bool) -> Call:
        price = {"filter": f"price {PRICES[0]} TO {PRICES[1]}", "sort": ["price:asc"]}
        body = {
            "q": query,
            "matchingStrategy": "last" if needs_filling else "all",
            "hitsPerPage": PAGE,
            "facets": FACETS,
            "attributesToRetrieve": ["card"],
        }
        return with_json("/indexes/products/search", body | price if by_price else body)

    def found(self, answer: Any) -> tuple[int, int]:
        return answer["totalHits"], len(answer["hits"])

    def suggest(self, prefix: str) -> Call | None:
        body = {"q": prefix, "limit": PAGE, "attributesToRetrieve": ["id", "name"]}
        return with_json("/indexes/products/search", body)
