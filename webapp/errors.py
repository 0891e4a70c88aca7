"""Turns an error into JSON for the API, and into a page for everything else."""

from flask import Flask, Response, current_app
from werkzeug.exceptions import HTTPException, MethodNotAllowed, Unauthorized

from catalog.errors import Unavailable, UserError
from webapp.answers import Failure
from webapp.json_response import JsonResponse
from webapp.messages import Refusal, translatable
from webapp.rendering import current_language, render
from webapp.security import is_api_call

RETRY_SECONDS = 10

_HEADINGS = {
    400: translatable("We could not read that request"),
    404: translatable("This page does not exist"),
    503: translatable("Search is unavailable just now"),
}
_ADVICE = {
    404: translatable("The product may no longer be on offer. Try searching for it."),
    503: translatable("Please try again in a moment."),
}


def install(app: Flask) -> None:
    app.register_error_handler(UserError, _refused)
    app.register_error_handler(Unavailable, _unavailable)
    app.register_error_handler(HTTPException, _failed)


def _refused(error: UserError) -> Response:
    if isinstance(error, Refusal) and not is_api_call():
        return _failure(400, current_language().gettext(error.message, **error.values))
    return _failure(400, str(error))


def _unavailable(error: Exception) -> Response:
    # The cause names hosts and paths, which are for the operator and not for visitors.
    current_app.logger.error("%s", error)
    response = _failure(
        503, "The search engine or the database is unavailable. Try again in a moment."
    )
    response.headers["Retry-After"] = str(RETRY_SECONDS)
    return response


def _failed(error: HTTPException) -> Response:
    response = _failure(error.code or 500, error.description or error.name)
    if isinstance(error, MethodNotAllowed):
        response.allow.update(error.valid_methods or ())
    if isinstance(error, Unauthorized):
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _failure(status: int, cause: str) -> Response:
    if is_api_call():
        return JsonResponse(Failure(cause, status), status)
    say = current_language().gettext
    heading = say(_HEADINGS.get(status, translatable("Something went wrong")))
    advice = say(_ADVICE[status]) if status in _ADVICE else cause
    return render("error.html", status, heading=heading, advice=advice, code=status)
