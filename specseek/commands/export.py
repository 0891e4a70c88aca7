import sys
from pathlib import Path

import click

_FORMATS = ("jsonl", "csv", "xlsx")


@click.command()
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write, gzipped if it ends in .gz. [default: standard output]",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(_FORMATS),
    help="[default: by the name of the file, or else jsonl]",
)
@click.option("--source", metavar="NAME", help="Only this source's offers.")
def command(output: Path | None, form: str | None, source: str | None) -> None:
    """Write one product a line as JSON, with all its offers, or one offer a row as a table.

    `specseek import` reads each form back.
    """
    import gzip
    from contextlib import ExitStack
    from typing import BinaryIO, cast

    from catalog.home import Home
    from catalog.products import all_details, product_count
    from catalog.sites import site_named
    from specseek.feeds.exporter import WRITERS, products_of
    from specseek.output import replacing
    from specseek.progress import progress_bar

    name = output.name.lower() if output else ""
    suffix = name.removesuffix(".gz").rpartition(".")[2]
    if not form and suffix in ("xls", "tsv", "ods", "xml"):
        raise click.UsageError(f"Cannot write .{suffix}. Use one of .{', .'.join(_FORMATS)}.")
    form = form or (suffix if suffix in _FORMATS else "jsonl")
    if form == "xlsx" and output is None and sys.stdout.isatty():
        raise click.UsageError("Name the workbook with --output.")
    with Home() as home, home.database.reading() as connection, ExitStack() as stack:
        source = source and site_named(connection, source).name
        stream = stack.enter_context(replacing(output)) if output else sys.stdout.buffer
        if name.endswith(".gz"):
            stream = cast(BinaryIO, stack.enter_context(gzip.GzipFile("", "wb", 6, stream)))
        bar = stack.enter_context(progress_bar("Exporting", "products", product_count(connection)))
        bar.iterable = all_details(home, connection)
        WRITERS[form](products_of(bar, source), stream)
        stream.flush()
