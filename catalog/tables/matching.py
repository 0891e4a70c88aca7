"""What matching needs to find candidates, and the operator's decisions."""

from sqlalchemy import Boolean, Column, Index, Integer

from catalog.tables.base import Blob, Id, Seconds, table

match_traits = table(
    "match_traits",
    Column("offer_id", Id, primary_key=True, autoincrement=False),
    Column("packed", Blob, nullable=False),  # MessagePack of its `Traits`
)

# The offers that share a blocking key. Only those are ever compared.
match_blocks = table(
    "match_blocks",
    Column("block_key", Id, primary_key=True, autoincrement=False),
    Column("size", Integer, nullable=False),
    Column("members", Blob),  # none once the block is too crowded to mean anything
)

# Pairs of offers that look alike, the lower ID first.
match_links = table(
    "match_links",
    Column("low_id", Id, primary_key=True),
    Column("high_id", Id, primary_key=True),
    Column("score", Integer, nullable=False),
    Index(None, "high_id"),
)

# Pairs of offers that the operator has put together or apart, the lower ID first.
match_decisions = table(
    "match_decisions",
    Column("low_id", Id, primary_key=True),
    Column("high_id", Id, primary_key=True),
    Column("together", Boolean, nullable=False),
    Column("decided_at", Seconds, nullable=False),
    Index(None, "high_id"),
)
