"""Turns errors into JSON or into a page."""

from flask import Flask, Response
from werkzeug.exceptions import HTTPException

from catalog.errors import Unavailable, UserError
from webapp.json_response import JsonResponse


def install(app: Flask) -> None:
    app.register_error_handler(UserError, _refused)
    app.register_error_handler(HTTPException, _failed)


def _refused(error: UserError) -> Response:
    status = 503 if isinstance(error, Unavailable) else 400
    return JsonResponse({"error": str(error), "status": status}, status)


def _failed(error: HTTPException) -> Response:
    return JsonResponse({"error": error.description, "status": error.code}, error.code or 500)
