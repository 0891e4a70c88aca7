"""Renders the console's pages, with templates and translations of its own."""

from functools import cache
from pathlib import Path
from typing import Any

import xxhash
from flask import Response, g, request, url_for
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from catalog.clock import iso, now
from webapp.admin.charts import bars, lines
from webapp.admin.console import csrf_token, home
from webapp.languages import LANGUAGES, PARAMETER, language_named, load_translations
from webapp.rendering import YEAR, current_language, in_language

_FOLDER = Path(__file__).parent
TRANSLATIONS = _FOLDER / "translations"


def show(template: str, **context: object) -> Response:
    language = current_language()
    page = _environment(language.code).get_template(template)
    html = page.render(context, site_settings=home().settings.web, problem=g.get("problem"))
    response = Response(html, g.get("status", 200))
    if request.args.get(PARAMETER) == language.code:
        response.set_cookie(PARAMETER, language.code, max_age=YEAR, httponly=True, samesite="Lax")
    return response


@cache
def _environment(code: str) -> Environment:
    environment: Any = Environment(
        loader=FileSystemLoader(_FOLDER / "templates"),
        autoescape=True,
        extensions=["jinja2.ext.i18n"],
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.install_gettext_translations(load_translations(code, TRANSLATIONS), newstyle=True)
    language = language_named(code)
    environment.filters |= {"iso": iso, "number": language.number, "percent": _percent}
    environment.globals |= {
        "asset": _asset,
        "bars": bars,
        "csrf_token": csrf_token,
        "in_language": in_language,
        "language": language,
        "lines": lines,
        "now": now,
        "other_languages": [language_named(other) for other in LANGUAGES if other != code],
        "request": request,
        "typed": _typed,
        "url_for": url_for,
    }
    return environment  # type: ignore[no-any-return]


def _typed(name: str, default: object = "", where: dict[str, str] | None = None) -> object:
    """What a refused form held, or a link filled in. `where` tells one page's forms apart."""
    sent = request.form or request.args
    is_this_form = all(sent.get(key) == value for key, value in (where or {}).items())
    return sent.get(name, default) if is_this_form else default


def _percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"


@cache
def _asset(name: str) -> str:
    version = xxhash.xxh32_hexdigest((_FOLDER / "static" / name).read_bytes())
    return f"/admin/static/{name}?v={version}"
