"""The response of every API call."""

from collections.abc import Iterable
from typing import Any

import msgspec
from flask import Response

_encode = msgspec.json.Encoder(decimal_format="number").encode


class JsonResponse(Response):
    def __init__(self, payload: object, status: int = 200) -> None:
        # As a list, the body is spared Werkzeug's own measuring and its search for old headers.
        body = _encode(payload)
        super().__init__([body], status, content_type="application/json")
        self._length = str(len(body))

    def __call__(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        # Werkzeug would copy and rescan the headers for cases that a body in memory never meets.
        own = ("Content-Length", self._length), ("X-Content-Type-Options", "nosniff")
        start_response(self.status, [*self.headers, *own])
        return () if environ["REQUEST_METHOD"] == "HEAD" else self.response  # type: ignore[return-value]
