"""The console's blueprint, the guard on all its routes, and the frame of its forms."""

import hmac
import logging
import secrets
from collections.abc import Callable
from functools import wraps
from typing import Any

from flask import Blueprint, Response, abort, g, redirect, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from catalog.credentials import Throttled, digest, is_session
from catalog.errors import Unavailable, UserError
from catalog.home import Home
from webapp.security import is_cross_site
from webapp.service import current_service

COOKIE = "specseek_admin"
OPEN_ENDPOINTS = frozenset({"admin.login_page", "admin.login", "admin.static"})

View = Callable[..., ResponseReturnValue]
blueprint = Blueprint("admin", __name__, url_prefix="/admin", static_folder="static")
_log = logging.getLogger("specseek")


def home() -> Home:
    return current_service().home


def reader() -> Connection:
    return home().database.held()


def csrf_token() -> str:
    """Follows from the cookie, which other sites cannot read. Before login that is a stand-in."""
    if not g.key:
        g.key = g.new_key = secrets.token_urlsafe()
    return digest(f"csrf {g.key}")


def field(name: str) -> str:
    return request.form.get(name, "").strip()


def number_field(name: str) -> int:
    text = field(name)
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise UserError(f"{text[:40]!r} is not a whole number.")
    return int(text)


def see(endpoint: str, **values: Any) -> ResponseReturnValue:
    return redirect(url_for(endpoint, **values), 303)


def action(rule: str, page: View) -> Callable[[View], View]:
    """Routes a form. If it is refused, `page` is shown with the cause and all that was typed."""

    def register(act: View) -> View:
        @wraps(act)
        def view(**values: Any) -> ResponseReturnValue:
            try:
                return act(**values)
            except Unavailable:
                raise
            except UserError as error:
                g.problem, g.status = str(error), 429 if isinstance(error, Throttled) else 400
                return page(**values)

        return blueprint.post(rule)(view)

    return register


@blueprint.before_request
def _guard() -> ResponseReturnValue | None:
    """On the blueprint and not on each view, so that a new route is closed from the start."""
    g.key = request.cookies.get(COOKIE, "")
    is_reading = request.method in ("GET", "HEAD")
    if request.endpoint not in OPEN_ENDPOINTS and not is_session(reader(), g.key):
        if not is_reading:
            abort(403, "Your login has ended. Log in again, then send the form once more.")
        return see("admin.login_page", next=request.full_path.rstrip("?"))
    if not is_reading:
        sent = request.form.get("csrf", "").encode(errors="replace")
        if is_cross_site() or not hmac.compare_digest(sent, csrf_token().encode()):
            abort(403, "The form is out of date. Go back, reload the page and send it again.")
    return None


@blueprint.after_request
def _finish(response: Response) -> Response:
    if request.endpoint != "admin.static":
        response.cache_control.no_store = True
    if "new_key" in g:
        is_secure = request.is_secure or home().settings.web.public_url.startswith("https:")
        response.set_cookie(
            COOKIE, g.new_key, path="/admin", httponly=True, samesite="Lax", secure=is_secure
        )
    if request.method == "POST":
        fields = {
            "action": request.endpoint,
            "status": response.status_code,
            **(request.view_args or {}),
        }
        words = " ".join(f"{name}={value}" for name, value in fields.items())
        _log.info("Console: %s", words, extra={"fields": fields})
    return response
