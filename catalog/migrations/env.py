"""What Alembic runs to learn of the connection and the models."""

from alembic import context

from catalog.migrations import VERSION_TABLE
from catalog.tables import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    version_table=VERSION_TABLE,
    render_as_batch=True,
)
with context.begin_transaction():
    context.run_migrations()
