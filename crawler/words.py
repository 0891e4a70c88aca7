"""The word lists of `words.toml`."""

import tomllib
from pathlib import Path

_LISTS = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))

ACTIONS = frozenset(_LISTS["actions"].split())
ASIDES = frozenset(_LISTS["asides"].split())
FOLDERS = frozenset(_LISTS["folders"].split())
PAGING_PARAMETERS = frozenset(_LISTS["paging_parameters"].split())
NOT_PAGES = frozenset(_LISTS["not_pages"].split())
BLOCK_NOTICES: list[str] = _LISTS["block_notices"]
