"""The application factory."""

from flask import Flask
from werkzeug.routing import IntegerConverter

from catalog.home import Home
from webapp import api, discovery, errors, pages, rendering, security
from webapp.parameters import ID_PATTERN
from webapp.service import EXTENSION, SearchService


class _IdConverter(IntegerConverter):
    regex = ID_PATTERN


def create_app(home: Home | None = None) -> Flask:
    home = home or Home()
    app = Flask("webapp")
    app.url_map.converters["id"] = _IdConverter
    app.extensions[EXTENSION] = SearchService(home)
    for part in (api, pages, discovery):
        app.register_blueprint(part.blueprint)
    rendering.install(app, home.settings.web)
    errors.install(app)
    security.install(app, home.settings.web)
    return app
