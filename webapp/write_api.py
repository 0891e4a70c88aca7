"""The routes that need a token: pushes, reindexing, and the jobs that they start."""

from decimal import Decimal

import msgspec
from flask import Blueprint, Response, abort, request

from catalog import jobs, pushes
from catalog.errors import UserError
from webapp.answers import JobAnswer
from webapp.bearer import require_token
from webapp.json_response import JsonResponse
from webapp.service import current_service

MOST_PUSH_BYTES = 10_000_000

blueprint = Blueprint("write_api", __name__, url_prefix="/api")
_read_push = msgspec.json.Decoder(pushes.Push, float_hook=Decimal).decode


@blueprint.post("/push")
def push() -> Response:
    require_token("push")
    request.max_content_length = MOST_PUSH_BYTES
    if (request.content_length or 0) > MOST_PUSH_BYTES:
        abort(413, f"A push is limited to {MOST_PUSH_BYTES:,} bytes.")
    try:
        sent = _read_push(request.get_data())
    except (ValueError, msgspec.DecodeError, RecursionError, ArithmeticError) as error:
        raise UserError(f"The body is not a push in JSON: {error}") from error
    return JsonResponse(pushes.accept(current_service().home, sent))


@blueprint.post("/reindex")
def reindex() -> Response:
    require_token("reindex")
    with current_service().home.database.writing() as connection:
        return _described(jobs.request(connection, "reindex"))


@blueprint.get("/jobs/<id:job_id>")
def job(job_id: int) -> Response:
    require_token("push", "reindex")
    found = jobs.find(current_service().home.database.held(), job_id)
    return _described(found or abort(404, f"There is no job {job_id}."))


def _described(found: jobs.Job) -> Response:
    return JsonResponse(msgspec.convert(found, JobAnswer, from_attributes=True))
