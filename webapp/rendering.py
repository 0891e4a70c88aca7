"""Renders pages in the reader's language."""

from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import xxhash
from flask import Flask, Response, g, render_template, request
from jinja2 import StrictUndefined
from werkzeug.local import LocalProxy

from catalog.clock import DAY, iso
from catalog.settings.web import WebSettings
from indexer.results import MOST_QUERY_CHARACTERS
from webapp import wording
from webapp.browsing import Category
from webapp.languages import LANGUAGES, PARAMETER, Language, choose_language, language_named
from webapp.messages import Refusal
from webapp.parameters import MOST_COMPARED, ORDERS, Pairs, read_pairs
from webapp.service import current_service

YEAR = 365 * DAY
_STATIC = Path(__file__).parent / "static"


def install(app: Flask, settings: WebSettings) -> None:
    app.config["SEND_FILE_MAX_AGE_DEFAULT"] = YEAR  # `asset` puts a hash in each address
    environment: Any = app.jinja_env
    environment.add_extension("jinja2.ext.i18n")
    environment.install_gettext_callables(
        lambda message: current_language().translations.gettext(message),
        lambda one, many, count: current_language().translations.ngettext(one, many, count),
        newstyle=True,
    )
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.undefined = StrictUndefined
    environment.tests["web_address"] = wording.is_web_address
    environment.filters |= {"iso": iso, "marked": wording.marked, "plain": _plain}
    environment.filters["sort_by_language"] = _sort_by_language
    environment.globals |= {
        "absolute": absolute,
        "asset": asset,
        "category_trail": wording.category_trail,
        "in_language": in_language,
        "language": LocalProxy(current_language),
        "languages": [language_named(code) for code in LANGUAGES],
        "most_compared": MOST_COMPARED,
        "most_query_characters": MOST_QUERY_CHARACTERS,
        "orders": ORDERS,
        "site": settings,
        "words": LocalProxy(current_wording),
    }


def render(template: str, status: int = 200, **context: object) -> Response:
    response = Response(render_template(template, **context), status)
    code = current_language().code
    response.vary.update(("Accept-Language", "Cookie"))
    response.content_language.add(current_language().tag)
    if (PARAMETER, code) in _pairs():
        response.set_cookie(PARAMETER, code, max_age=YEAR, httponly=True, samesite="Lax")
    return response


def current_language() -> Language:
    return current_wording().language


def current_wording() -> wording.Wording:
    if "wording" not in g:
        home = current_service().home
        language = choose_language(
            request, dict(_pairs()).get(PARAMETER), home.settings.web.language
        )
        g.wording = wording.Wording(language, home)
    words: wording.Wording = g.wording
    return words


def absolute(path: str) -> str:
    return (current_service().home.settings.web.public_url or request.host_url).rstrip("/") + path


def in_language(code: str) -> str:
    """A relative link to this same page in another language."""
    pairs = [pair for pair in _pairs() if pair[0] != PARAMETER]
    return "?" + urlencode([*pairs, (PARAMETER, code)])


@cache
def asset(name: str) -> str:
    return f"/static/{name}?v={xxhash.xxh32_hexdigest((_STATIC / name).read_bytes())}"


def _pairs() -> Pairs:
    try:
        return read_pairs(request.query_string)
    except Refusal:
        return []  # the page that reports the refusal has to render too


def _sort_by_language(categories: list[Category]) -> list[Category]:
    """Each shop has categories of its own. Those that the reader can read go first."""
    return sorted(categories, key=lambda category: current_wording().is_foreign(category.name))


def _plain(number: float | None) -> str:
    """A number as a form field holds it."""
    return "" if number is None else f"{number:.15g}"
