"""API tokens. Each is shown once, stored as a hash, and good only for its scopes."""

import secrets
from collections.abc import Sequence
from typing import Literal, get_args

import msgspec
from sqlalchemy import Connection, delete, insert, select, update

from catalog.clock import HOUR, now
from catalog.credentials import digest
from catalog.errors import UserError
from catalog.home import Home
from catalog.tables.admin import api_tokens
from catalog.text import tidy

Scope = Literal["push", "reindex", "metrics"]
SCOPES: tuple[Scope, ...] = get_args(Scope)
LONGEST_NAME = 100
_PREFIX = "specseek_"  # lets a scanner for leaked secrets know it


class Token(msgspec.Struct):
    id: int
    name: str
    scopes: list[Scope]
    created_at: int
    used_at: int | None  # to within an hour


def create_token(home: Home, name: str, scopes: Sequence[str]) -> str:
    name = tidy(name)
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise UserError(f"A token's name has 1 to {LONGEST_NAME} printable characters.")
    if not scopes or not set(scopes) <= set(SCOPES):
        raise UserError(f"A token needs one or more of the scopes {', '.join(SCOPES)}.")
    secret = _PREFIX + secrets.token_urlsafe()
    values = {"name": name, "digest": digest(secret), "scopes": sorted(set(scopes))}
    with home.database.writing() as connection:
        if connection.scalar(select(api_tokens.c.id).filter_by(name=name)):
            raise UserError(f"There is a token named {name!r} already.")
        connection.execute(insert(api_tokens).values(**values, created_at=now()))
    return secret


def revoke_token(home: Home, name: str) -> None:
    with home.database.writing() as connection:
        if not connection.execute(delete(api_tokens).filter_by(name=name)).rowcount:
            raise UserError(f"There is no token named {name!r}.")


def all_tokens(connection: Connection) -> list[Token]:
    rows = connection.execute(select(api_tokens).order_by(api_tokens.c.name))
    return [msgspec.convert(row, Token, from_attributes=True) for row in rows]


def use_token(home: Home, secret: str) -> Token | None:
    row = home.database.held().execute(select(api_tokens).filter_by(digest=digest(secret))).first()
    if row is None:
        return None
    if now() - (row.used_at or 0) > HOUR:
        with home.database.writing() as connection:
            connection.execute(update(api_tokens).filter_by(id=row.id).values(used_at=now()))
    return msgspec.convert(row, Token, from_attributes=True)
