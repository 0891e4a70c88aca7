"""The application factory."""

from flask import Flask
from werkzeug.routing import IntegerConverter

from catalog.home import Home
from webapp import api, errors, security
from webapp.parameters import ID_PATTERN
from webapp.service import EXTENSION, SearchService


class _IdConverter(IntegerConverter):
    regex = ID_PATTERN


def create_app(home: Home | None = None) -> Flask:
    home = home or Home()
    app = Flask("webapp")
    app.url_map.converters["id"] = _IdConverter
    app.extensions[EXTENSION] = SearchService(home)
    app.register_blueprint(api.blueprint)
    errors.install(app)
    security.install(app, home.settings.web)
    return app
