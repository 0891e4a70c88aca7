"""How an index holds products: its fields, and how our names and terms are spelled in them.

OpenSearch analyses nothing. It only splits at control characters that we put in.
"""

import re
from functools import lru_cache
from urllib.parse import quote

from catalog.settings.opensearch import OpenSearchSettings
from indexer.batch import IMPACT_SCALE
from indexer.opensearch_engine.cluster import Json
from indexer.terms import SPEC_COLUMN

ID = "id"
FAMILY = "family"
IMPACTS = "impacts"  # every term, with its impact in place of a frequency
TEXT = "text"  # terms in reading order, for phrases
TERMS = "terms"  # every term, as values that can be counted
WORDS = "words"  # only the written words: few enough to count over the whole index
COLUMNS = "columns"  # the names of those in which the product has a value
STATE = "state"  # the ID and the only field of the one document that is not a product

BETWEEN_TERMS = "\x1e"
BEFORE_VALUE = "\x1f"
POSITIONS_BETWEEN_FIELDS = 4096
MOST_HITS = 100_000

_SPECS = "specs"
_LONGEST = 8_000  # characters; Lucene takes 32,766 bytes
_UNSAFE = re.compile("[\x1e\x1f\ud800-\udfff]")


def spelled(text: str) -> str:
    return _UNSAFE.sub("\ufffd", text[:_LONGEST])


@lru_cache(maxsize=4096)
def _field(kind: str, name: str) -> str:
    # A dot would start an object.
    return f"{kind}_{quote(spelled(name), safe='').replace('.', '%2E')}"


def number_field(column: str) -> str:
    return _field("number", column)


def signal_field(name: str) -> str:
    return _field("signal", name)


def label_field(column: str) -> tuple[str, str]:
    """The field, and what each of the column's values starts with there.

    Shops invent spec labels without end and a mapping has a limit, so specs share one field.
    """
    if column.startswith(SPEC_COLUMN):
        return _SPECS, spelled(column.removeprefix(SPEC_COLUMN))[:100] + BEFORE_VALUE
    return _field("label", column), ""


def starting_with(prefix: str) -> str:
    """A Lucene regular expression."""
    return re.sub(r"(\W)", r"\\\1", prefix) + ".*"


def definition(settings: OpenSearchSettings) -> Json:
    counted_only = {"type": "keyword", "index": False}
    by_prefix = {
        "number": {"type": "double"},
        "signal": {"type": "float", "index": False},
        "label": {"type": "keyword"},
    }
    return {
        "settings": {
            "number_of_shards": settings.shards,
            "auto_expand_replicas": f"0-{settings.replicas}",
            "refresh_interval": -1,  # the writer shows each update once it is whole
            "max_result_window": MOST_HITS,
            "mapping.total_fields.limit": 10_000,
            "similarity": {
                "impact": {
                    "type": "scripted",
                    "script": {"source": f"(double) query.boost * doc.freq / {IMPACT_SCALE}"},
                }
            },
            "analysis": {
                "tokenizer": {"split": {"type": "simple_pattern_split", "pattern": BETWEEN_TERMS}},
                "filter": {"impact": {"type": "delimited_term_freq", "delimiter": BEFORE_VALUE}},
                "analyzer": {
                    "terms": {"tokenizer": "split"},
                    "impacts": {"tokenizer": "split", "filter": ["impact"]},
                },
            },
        },
        "mappings": {
            "_source": {"includes": [STATE]},  # products are read from SQL
            "date_detection": False,
            "dynamic_templates": [
                {kind: {"match": f"{kind}_*", "mapping": mapping}}
                for kind, mapping in by_prefix.items()
            ],
            "properties": {
                ID: {"type": "long"},
                FAMILY: {"type": "long"},
                IMPACTS: {
                    "type": "text",
                    "analyzer": "impacts",
                    "index_options": "freqs",
                    "similarity": "impact",
                    "norms": False,
                },
                TEXT: {
                    "type": "text",
                    "analyzer": "terms",
                    "position_increment_gap": POSITIONS_BETWEEN_FIELDS,
                    "norms": False,
                },
                TERMS: counted_only,
                WORDS: counted_only,
                COLUMNS: counted_only,
                _SPECS: {"type": "keyword"},
                STATE: {**counted_only, "doc_values": False},
            },
        },
    }
