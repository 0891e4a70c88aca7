"""The response of every API call."""

from collections.abc import Iterable
from typing import Any

import msgspec
from flask import Response

_encode = msgspec.json.Encoder(decimal_format="number").encode


class JsonResponse(Response):
    def __init__(self, payload: object, status: int = 200) -> None:
        super().__init__(_encode(payload), status, content_type="application/json")

    def __call__(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        # Werkzeug would copy and rescan the headers for cases that a body in memory never meets.
        start_response(self.status, [*self.headers, ("X-Content-Type-Options", "nosniff")])
        return () if environ["REQUEST_METHOD"] == "HEAD" else self.response  # type: ignore[return-value]
