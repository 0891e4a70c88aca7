"""Makes a shop's page harmless: it runs no script, loads nothing and leads nowhere.

There are three guards, and each is enough to stop scripts: the markup is cut down to a list of
known elements, the response forbids scripts and every fetch, and it is sandboxed.
"""

import re

import nh3

POLICY = (
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'none';"
    " base-uri 'none'; frame-ancestors 'self'"
)

_CLEANER = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS | {"address", "font", "label", "main", "section", "style", "tfoot"},
    clean_content_tags={"iframe", "noscript", "object", "script", "svg", "template", "title"},
    attributes={
        "*": {"align", "class", "dir", "hidden", "id", "lang", "style", "title", "width"},
        "font": {"color", "size"},
        "img": {"alt"},
        "td": {"colspan", "rowspan"},
        "th": {"colspan", "rowspan"},
    },
    link_rel=None,
)
# The policy would block these too; removing them keeps a copy that is saved to disk quiet.
_STYLE_FETCH = re.compile(r"\burl\([^)<>]{0,2000}\)|@import\b[^;<>]{0,2000};?", re.IGNORECASE)
# Pages lose their linked style sheets, so what is left needs a few readable defaults.
_HEAD = (
    '<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    "<style>body{font:15px/1.5 system-ui,sans-serif;margin:1rem;overflow-wrap:anywhere}"
    "table{border-collapse:collapse}td,th{border:1px solid #ddd;padding:.2em .5em}"
    "img{display:none}</style>"
)


def inert(html: str) -> str:
    return _HEAD + _CLEANER.clean(_STYLE_FETCH.sub("", html))
