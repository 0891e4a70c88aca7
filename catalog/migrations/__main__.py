"""`python -m catalog.migrations "Add a column"` drafts a migration from the changed models.

Read the draft, and run `ruff format` on it. On MySQL a killed migration starts again from its
top, so a step that changes rows or renames something must be safe to repeat.
"""

import sys

from alembic import command
from sqlalchemy import create_engine

from catalog.migrations import known_versions
from catalog.migrations.runner import configuration


def draft(message: str) -> None:
    with create_engine("sqlite://").begin() as connection:
        config = configuration(connection)
        command.upgrade(config, "head")
        command.revision(config, message, True, rev_id=f"{len(known_versions()) + 1:04}")


if __name__ == "__main__":
    draft(sys.argv[1])
