from typing import BinaryIO

import click


@click.command("import")
@click.argument("file", type=click.File("rb"))
@click.option("--source", metavar="NAME", help="Whose offers these are. An export names its own.")
@click.option("--dry-run", is_flag=True, help="Show the first rows and the counts; store nothing.")
@click.option("--replace", is_flag=True, help="Retire the source's offers that the file lacks.")
@click.option("--force", is_flag=True, help="With --replace: also if the feed has shrunk.")
@click.option("--encoding", help="Such as gbk or big5. [default: detected]")
@click.option("--currency", metavar="CODE", help="Of prices that state none.")
@click.option(
    "--decimal", type=click.Choice(["point", "comma"]), help="The decimal mark. [default: detected]"
)
@click.option("--sheet", metavar="NAME", help="The worksheet, if several hold products.")
@click.option("--images", is_flag=True, help="Fetch the rows' pictures. Otherwise nothing is.")
def command(
    file: BinaryIO,
    encoding: str | None,
    currency: str | None,
    decimal: str | None,
    sheet: str | None,
    images: bool,
    source: str | None,
    **flags: bool,
) -> None:
    """Load JSON Lines, JSON, CSV, TSV, xlsx or a Google Merchant feed, also gzipped.

    The rows are searchable when it returns. A bad row is reported and the rest are kept.
    FILE may be - for standard input.
    """
    from catalog.home import Home
    from catalog.loose_rows import conventions_from
    from specseek.feeds.feed import Feed, seekable
    from specseek.feeds.importer import ImportOptions
    from specseek.importing import import_feed

    options = ImportOptions(source, conventions_from(currency, decimal), **flags)
    with Home() as home, seekable(file, home.path) as stream:
        import_feed(home, Feed(stream, file.name, encoding, sheet), options, fetches_images=images)
