"""The console's password and sessions. Only hashes are stored, and there is no default."""

import hashlib
import secrets

from sqlalchemy import Connection, delete, func, insert, select
from werkzeug.security import check_password_hash, generate_password_hash

from catalog.clock import HOUR, MINUTE, now
from catalog.errors import UserError
from catalog.home import Home
from catalog.tables.admin import admin_secrets, admin_sessions, login_attempts
from catalog.upsert import upsert

SHORTEST_PASSWORD = 12
LONGEST_PASSWORD = 200
THROTTLE_SECONDS = 15 * MINUTE
MOST_ATTEMPTS = 5  # by one visitor
MOST_ATTEMPTS_IN_ALL = 200
_PASSWORD = "password"


class Throttled(UserError):
    """Too many attempts. The same request may succeed later."""


def digest(secret: str) -> str:
    """For random secrets, which are too long to guess and so need no slow hash."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def stored_secret(connection: Connection, name: str) -> str | None:
    found: str | None = connection.scalar(select(admin_secrets.c.secret).filter_by(name=name))
    return found


def keep_first_secret(home: Home, name: str, secret: str) -> str:
    """Stores `secret` unless another process was quicker, and returns the one that stands."""
    with home.database.writing() as connection:
        upsert(connection, admin_secrets, [{"name": name, "secret": secret}])
    return stored_secret(home.database.held(), name) or secret


def has_password(connection: Connection) -> bool:
    return stored_secret(connection, _PASSWORD) is not None


def first_password(home: Home) -> str | None:
    """Generates a password if there is none yet. This is the only time that it can be read."""
    if has_password(home.database.held()):
        return None
    password = _generated()
    hashed = generate_password_hash(password)
    return password if keep_first_secret(home, _PASSWORD, hashed) == hashed else None


def set_password(home: Home, password: str | None = None) -> str:
    """Sets this password or a generated one, ends every session and lifts the throttle."""
    password = _generated() if password is None else password
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD or not password.isprintable():
        raise UserError(
            f"A password has {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} printable characters."
        )
    row = {"name": _PASSWORD, "secret": generate_password_hash(password)}
    with home.database.writing() as connection:
        upsert(connection, admin_secrets, [row], update=["secret"])
        connection.execute(delete(admin_sessions))
        connection.execute(delete(login_attempts))
    return password


def is_password(home: Home, password: str, visitor: int) -> bool:
    """An attempt is recorded before it is counted or tried, so parallel ones gain nothing."""
    _refuse_past_limit(home, visitor, own=0)
    with home.database.writing() as connection:
        connection.execute(insert(login_attempts).values(visitor=visitor, made_at=now()))
    _refuse_past_limit(home, visitor, own=1)
    hashed = stored_secret(home.database.held(), _PASSWORD)
    if not (hashed and check_password_hash(hashed, password[: LONGEST_PASSWORD + 1])):
        return False
    with home.database.writing() as connection:
        connection.execute(delete(login_attempts).filter_by(visitor=visitor))
    return True


def open_session(home: Home) -> str:
    key = secrets.token_urlsafe()
    expires_at = now() + home.settings.admin.session_hours * HOUR
    with home.database.writing() as connection:
        connection.execute(insert(admin_sessions).values(digest=digest(key), expires_at=expires_at))
    return key


def is_session(connection: Connection, key: str) -> bool:
    expiry = select(admin_sessions.c.expires_at).filter_by(digest=digest(key))
    return (connection.scalar(expiry) or 0) > now()


def close_session(home: Home, key: str) -> None:
    with home.database.writing() as connection:
        connection.execute(delete(admin_sessions).filter_by(digest=digest(key)))


def forget_expired(connection: Connection) -> None:
    connection.execute(delete(admin_sessions).where(admin_sessions.c.expires_at < now()))
    is_old = login_attempts.c.made_at < now() - THROTTLE_SECONDS
    connection.execute(delete(login_attempts).where(is_old))


def _refuse_past_limit(home: Home, visitor: int, own: int) -> None:
    recent = select(func.count()).where(login_attempts.c.made_at > now() - THROTTLE_SECONDS)
    limits = {
        MOST_ATTEMPTS: recent.where(login_attempts.c.visitor == visitor),
        MOST_ATTEMPTS_IN_ALL: recent,
    }
    for most, attempts in limits.items():
        if home.database.held().execute(attempts).scalar_one() - own >= most:
            minutes = THROTTLE_SECONDS // MINUTE
            raise Throttled(f"Too many attempts. Try again in {minutes} minutes.")


def _generated() -> str:
    """96 bits, in groups that can be read aloud."""
    return "-".join(secrets.token_hex(3) for _ in range(4))
