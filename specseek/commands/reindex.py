import click


@click.command()
def command() -> None:
    """Rebuild the search index from the database, with no downtime."""
    from catalog.home import Home
    from indexer.engines import open_engine
    from indexer.sync import rebuild
    from specseek.progress import progress_bar

    with Home() as home, progress_bar("Indexing", "products") as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        count = rebuild(home, open_engine(home), show)
    click.echo(f"Indexed {count:,} {'product' if count == 1 else 'products'}.")
