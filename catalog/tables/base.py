"""The metadata, and column types that behave alike on SQLite, MySQL and MariaDB."""

from typing import Any

import xxhash
from sqlalchemy import BigInteger, Column, Integer, LargeBinary, MetaData, Table, Text
from sqlalchemy.dialects import mysql
from sqlalchemy.schema import SchemaItem

MYSQL_DIALECTS = ("mysql", "mariadb")

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)

Id = BigInteger().with_variant(Integer, "sqlite")
Fingerprint = BigInteger  # see `fingerprint`
Seconds = BigInteger  # since the Unix epoch
LongText = Text().with_variant(mysql.LONGTEXT, *MYSQL_DIALECTS)
Blob = LargeBinary().with_variant(mysql.LONGBLOB, *MYSQL_DIALECTS)


def fingerprint(text: str | bytes) -> int:
    """A signed 64-bit hash: the key for text that is too long, or too case-sensitive, for MySQL."""
    data = text.encode(errors="surrogatepass") if isinstance(text, str) else text
    return xxhash.xxh3_64_intdigest(data) - 2**63


def id_column() -> Column[int]:
    return Column("id", Id, primary_key=True)


def table(name: str, *items: SchemaItem) -> Table:
    options: dict[str, Any] = {"sqlite_autoincrement": True}
    for dialect in MYSQL_DIALECTS:
        options |= {f"{dialect}_charset": "utf8mb4", f"{dialect}_collate": "utf8mb4_bin"}
    return Table(name, metadata, *items, **options)
