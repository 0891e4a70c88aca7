"""Bytes for each product in the data folder's database and index, for planning a deployment.

SPECSEEK_HOME=FOLDER python -m benchmarks.sizing
"""

from sqlalchemy import text

from catalog.home import Home
from catalog.products import product_count
from catalog.tables.base import metadata
from indexer.engines import open_engine


def database_bytes(home: Home) -> int:
    with home.database.reading() as connection:
        if connection.dialect.name == "sqlite":
            return int(connection.scalar(text("SELECT sum(pgsize) FROM dbstat")))
        # The sizes that the server reports are as old as its statistics.
        connection.execute(text(f"ANALYZE TABLE `{'`, `'.join(metadata.tables)}`")).all()
        sizes = (
            "SELECT sum(data_length + index_length) FROM information_schema.tables"
            " WHERE table_schema = database()"
        )
        return int(connection.scalar(text(sizes)))


def main() -> None:
    with Home() as home:
        if not (products := product_count(home.database.held())):
            raise SystemExit("The catalogue is empty. Import or crawl some products first.")
        print(f"products  {products:,}")
        print(f"database  {database_bytes(home) / products:,.0f} bytes each")
        print(f"index     {open_engine(home).disk_bytes() / products:,.0f} bytes each")


if __name__ == "__main__":
    main()
