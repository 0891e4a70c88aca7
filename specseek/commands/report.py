import click


@click.command()
@click.option("--days", type=click.IntRange(1, 3650), default=7, show_default=True)
@click.option("--limit", type=click.IntRange(1, 10_000), default=20, help="Rows in each list.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(days: int, limit: int, as_json: bool) -> None:
    """Show top queries, those with no results or no clicks, latency, and reported dead links."""
    import msgspec

    from catalog.dead_links import reported_links
    from catalog.home import Home
    from catalog.query_reports import report
    from specseek.reports import table

    with Home() as home:
        found = report(home.database.held(), days, limit)
        links = reported_links(home.database.held(), limit)
    if as_json:
        whole = msgspec.to_builtins(found) | {"dead_links": [link._asdict() for link in links]}
        click.echo(msgspec.json.encode(whole))
        return
    click.echo(f"Searches: {found.searches:,}, with no results: {found.without_results:,}")
    click.echo(f"Clicks: {found.clicks:,}, click-through: {_percent(found.click_through)}")
    if found.searches:
        click.echo(f"Latency: median {found.median_ms} ms, 95th percentile {found.p95_ms} ms")
    lists = {"TOP": found.top, "NO RESULTS": found.no_results, "NO CLICKS": found.no_clicks}
    for heading, entries in lists.items():
        rows = [
            (e.query, *map(str, (e.visitors, e.searches, e.results)), _percent(e.click_through))
            for e in entries
        ]
        if rows:
            header = (heading, "VISITORS", "SEARCHES", "RESULTS", "CLICK-THROUGH")
            click.echo("\n" + table([header, *rows]))
    if links:
        rows = [
            (link.name, link.source, str(link.reports), "retired" if link.retired else "listed")
            for link in links
        ]
        click.echo("\n" + table([("REPORTED AS DEAD", "SITE", "VISITORS", "NOW"), *rows]))


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"
