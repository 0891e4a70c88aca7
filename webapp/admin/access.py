"""Logging in and out, the password, and API tokens."""

import re

from flask import g, redirect, request
from flask.typing import ResponseReturnValue

from catalog import credentials, tokens
from catalog.errors import UserError
from webapp.admin.console import action, blueprint, field, home, reader, see
from webapp.admin.showing import show
from webapp.service import current_service

_CONSOLE_ADDRESS = re.compile(r"/admin(/[\w-]+)*/?(\?[!-~]*)?", re.ASCII)


@blueprint.get("/login")
def login_page() -> ResponseReturnValue:
    has_password = credentials.has_password(reader())
    return show("login.html", has_password=has_password, throttled=g.get("status") == 429)


@action("/login", login_page)
def login() -> ResponseReturnValue:
    _check_password("password")
    g.new_key = credentials.open_session(home())
    wanted = field("next")
    return redirect(wanted, 303) if _CONSOLE_ADDRESS.fullmatch(wanted) else see("admin.overview")


@blueprint.post("/logout")
def logout() -> ResponseReturnValue:
    credentials.close_session(home(), g.key)
    return see("admin.login_page")


@blueprint.get("/access")
def access(secret: str | None = None) -> ResponseReturnValue:
    known = tokens.all_tokens(reader())
    return show("access.html", tokens=known, scopes=tokens.SCOPES, secret=secret)


@action("/access/tokens", access)
def add_token() -> ResponseReturnValue:
    return access(tokens.create_token(home(), field("name"), request.form.getlist("scope")))


@action("/access/tokens/revoke", access)
def revoke_token() -> ResponseReturnValue:
    tokens.revoke_token(home(), field("token"))
    return see("admin.access", done="removed")


@action("/access/password", access)
def change_password() -> ResponseReturnValue:
    _check_password("current")
    credentials.set_password(home(), request.form.get("new", ""))
    g.new_key = credentials.open_session(home())
    return see("admin.access", done="saved")


def _check_password(name: str) -> None:
    visitor = current_service().visitors.number(request.remote_addr)
    if not credentials.is_password(home(), request.form.get(name, ""), visitor):
        raise UserError("That is not the password.")
