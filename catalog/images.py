"""Thumbnails, stored once each under the hash of their content."""

import hashlib

from sqlalchemy import Connection, select

from catalog.tables.images import images
from catalog.upsert import upsert


def save_thumbnail(connection: Connection, webp: bytes) -> str:
    key = hashlib.blake2b(webp, digest_size=16).hexdigest()
    upsert(connection, images, [{"key": key, "webp": webp}])
    return key


def read_thumbnail(connection: Connection, key: str) -> bytes | None:
    if not key.isascii():
        return None
    webp: bytes | None = connection.scalar(select(images.c.webp).where(images.c.key == key))
    return webp
