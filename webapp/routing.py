"""Flask's routing, less the work that it would repeat for each request to one address."""

from functools import cache, cached_property, lru_cache

from flask import Flask, Request
from werkzeug.routing import IntegerConverter, MapAdapter

from webapp.parameters import ID_PATTERN

_MOST_ADAPTERS = 256
_MOST_FUNCTIONS = 256
_ADDRESS = (
    "PATH_INFO",
    "REQUEST_METHOD",
    "HTTP_HOST",
    "SCRIPT_NAME",
    "wsgi.url_scheme",
    "HTTP_UPGRADE",
)


class _IdConverter(IntegerConverter):
    regex = ID_PATTERN


class Application(Flask):
    def __init__(self, import_name: str) -> None:
        super().__init__(import_name)
        self.url_map.converters["id"] = _IdConverter
        self._adapters: dict[tuple[object, ...], MapAdapter | None] = {}
        self.ensure_sync = lru_cache(_MOST_FUNCTIONS)(self.ensure_sync)  # type: ignore[method-assign]

    @cached_property
    def fixed_paths(self) -> frozenset[str]:
        """Of the routes with no variable part. Ask only after all have been added."""
        return frozenset(rule.rule for rule in self.url_map.iter_rules() if not rule.arguments)

    def create_url_adapter(self, request: Request | None) -> MapAdapter | None:
        # An adapter uses the query string only to redirect, which a fixed path never needs.
        if request is None or request.environ.get("PATH_INFO") not in self.fixed_paths:
            return super().create_url_adapter(request)
        address = tuple(map(request.environ.get, _ADDRESS))
        if (adapter := self._adapters.get(address)) is None:
            if len(self._adapters) >= _MOST_ADAPTERS:
                self._adapters.clear()
            adapter = self._adapters[address] = super().create_url_adapter(request)
            if adapter:
                adapter.match = cache(adapter.match)  # type: ignore[method-assign]
        return adapter
