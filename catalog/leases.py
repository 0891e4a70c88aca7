"""Duties that one process holds at a time, for as long as it keeps renewing its claim."""

from sqlalchemy import Connection, delete, select

from catalog import clock
from catalog.jobs import is_gone
from catalog.tables.jobs import leases
from catalog.upsert import upsert

LEASE_SECONDS = 30


def holder(connection: Connection, duty: str) -> str | None:
    """None once the claim has run out, or its process is known to be gone."""
    lease = connection.execute(select(leases).where(leases.c.duty == duty)).first()
    if lease is None or clock.now() - lease.renewed_at > LEASE_SECONDS:
        return None
    return None if is_gone(lease.holder.partition(" ")[0], lease.renewed_at) else str(lease.holder)


def claim(connection: Connection, duty: str, claimant: str) -> bool:
    """Takes or renews the duty. A claimant is its process's name, a space, and anything."""
    if holder(connection, duty) not in (None, claimant):
        return False
    lease = {"duty": duty, "holder": claimant, "renewed_at": clock.now()}
    upsert(connection, leases, [lease], update=["holder", "renewed_at"])
    return True


def release(connection: Connection, claimant: str) -> None:
    connection.execute(delete(leases).where(leases.c.holder == claimant))
