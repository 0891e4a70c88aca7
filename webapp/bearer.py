"""Admits API calls by their bearer token."""

from flask import abort, request

from catalog.tokens import Scope, use_token
from webapp.service import current_service


def require_token(*scopes: Scope) -> None:
    """Refuses the request unless its token has one of these scopes. Cookies count for nothing."""
    given = request.authorization
    secret = given.token if given and given.type == "bearer" else None
    token = use_token(current_service().home, secret) if secret else None
    if token is None:
        abort(401, "Send `Authorization: Bearer TOKEN`. `specseek token add` makes a token.")
    if not set(scopes) & set(token.scopes):
        abort(403, f"This token lacks the scope `{scopes[0]}`.")
