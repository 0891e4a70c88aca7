import json
import signal
import socket

from catalog import jobs, sites
from catalog.rows import Row
from catalog.store import store_rows

SERVER = ("--port", 0, "--workers", 1)


def store(home, name):
    with home.database.writing() as connection:
        store_rows(home, connection, sites.source_named(connection, "feed").id, [Row(name=name)])


def test_a_killed_crawl_resumes_at_the_next_one(specseek, background, shop, wait_for):
    specseek("add", shop.url, "--name", "shop", "--delay", 0)
    shop.gate.clear()
    crawl = background("crawl")
    wait_for(shop.is_holding.is_set)
    crawl.end(signal.SIGKILL)
    shop.gate.set()
    assert "shop: done" in specseek("crawl", "shop").stderr
    status = json.loads(specseek("status", "shop", "--json").stdout)
    assert (status["products"], status["pending"]) == (3, 0)
    assert [run["state"] for run in status["sites"][0]["runs"]] == ["done", "failed"]
    assert "coverage: " in specseek("status").stdout


def test_an_unreachable_site_fails_with_its_cause(specseek):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        specseek("add", f"http://127.0.0.1:{closed.getsockname()[1]}", "--name", "x", "--delay", 0)
        assert "x: failed" in specseek("crawl", status=1).stderr


def test_run_crawls_serves_restarts_its_parts_and_ends_cleanly(
    home, background, shop, wait_for, monkeypatch
):
    monkeypatch.setenv("SPECSEEK_CRAWL_DELAY", "0")
    run = background("run", shop.url, *SERVER)
    wait_for(lambda: len(run.search("kettle")) == 3)
    connection = home.database.held()
    wait_for(lambda: not jobs.active(connection))

    for module in ("specseek.web_server", "specseek.index_keeper", "specseek.scheduler"):
        run.part(module).kill()
    shop.price = 7
    [site] = sites.all_sites(connection)
    with home.database.writing() as writer:
        jobs.request(writer, "crawl", site.id, {"mode": "push", "urls": [f"{shop.url}item/1"]})
        reindex = jobs.request(writer, "reindex")
    wait_for(lambda: 7 in [hit["price"] for hit in run.search("kettle")])
    wait_for(lambda: jobs.get(connection, reindex.id).stats == {"done": 3, "total": 3})

    shop.gate.clear()
    with home.database.writing() as writer:
        held = jobs.request(writer, "crawl", site.id, {"mode": "full"})
    wait_for(shop.is_holding.is_set)
    assert run.end(signal.SIGTERM) == 0
    assert jobs.get(connection, held.id).state == "stopped"


def test_serve_follows_writes_and_a_restore_and_leaves_nothing_when_killed(
    home, specseek, background, wait_for, tmp_path
):
    store(home, "Kettle")
    serve = background("serve", *SERVER)
    assert len(serve.search("kettle")) == 1
    port = serve.url.rstrip("/").rpartition(":")[2]
    assert f"Port {port} is already in use" in specseek("serve", "--port", port, status=1).stderr

    specseek("backup", tmp_path / "backup.zip")
    store(home, "Toaster")
    [toaster] = wait_for(lambda: serve.search("toaster"))
    specseek("restore", tmp_path / "backup.zip")
    assert [hit["name"] for hit in serve.search("")] == ["Kettle"]
    store(home, "Blender")
    [blender] = wait_for(lambda: serve.search("blender"))
    assert blender["id"] > toaster["id"]
    serve.end(signal.SIGKILL)
