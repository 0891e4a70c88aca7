"""The application factory."""

from flask import Flask

from catalog.home import Home
from webapp import (
    admin,
    api,
    discovery,
    errors,
    feedback,
    monitoring,
    pages,
    rendering,
    security,
    write_api,
)
from webapp.metering import Meter
from webapp.proxies import behind_proxies
from webapp.routing import Application
from webapp.service import EXTENSION, SearchService

MOST_FORM_BYTES = 500_000


def create_app(home: Home | None = None) -> Flask:
    if home is None:
        home = Home()
        home.database.wait_out_outages(0)  # a visitor is better off with a prompt 503
    app = Application("webapp")
    app.config["MAX_CONTENT_LENGTH"] = MOST_FORM_BYTES
    app.extensions[EXTENSION] = service = SearchService(home)
    for part in (api, write_api, pages, feedback, discovery, monitoring, admin):
        app.register_blueprint(part.blueprint)
    rendering.install(app, home.settings.web)
    errors.install(app)
    security.install(app, home.settings.web)
    app.extensions[monitoring.METER] = meter = Meter(app, service.recorder)
    app.wsgi_app = behind_proxies(meter, home.settings.web.trusted_proxies)  # type: ignore[method-assign, assignment]
    return app
