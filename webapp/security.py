"""The headers that limit what a browser does with our responses."""

from flask import Flask, Response, request

from catalog.settings.web import WebSettings
from webapp.json_response import JsonResponse

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
    " frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
PUBLIC_API = "api"  # the blueprint that other origins may be allowed to read


def install(app: Flask, settings: WebSettings) -> None:
    app.after_request(_guard)
    if not (origins := settings.cors_origins):
        return

    @app.after_request
    def share(response: Response) -> Response:
        if request.blueprint == PUBLIC_API or (request.url_rule is None and is_api_call()):
            if "*" in origins:
                response.access_control_allow_origin = "*"
            else:
                response.vary.add("Origin")
                if request.origin in origins:
                    response.access_control_allow_origin = request.origin
        return response


def is_api_call() -> bool:
    return request.path.startswith("/api/") or request.path in ("/healthz", "/readyz", "/metrics")


def is_cross_site() -> bool:
    """Whether a browser says that another site's page made the request."""
    return request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")


def _guard(response: Response) -> Response:
    if type(response) is not JsonResponse:
        response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        response.headers["X-Content-Type-Options"] = "nosniff"
        # What a visitor searched for is in the address, and is no business of the shops.
        response.headers["Referrer-Policy"] = "same-origin"
    return response
