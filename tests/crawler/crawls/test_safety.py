import asyncio
import gzip
import os
import ssl
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from catalog.urls import is_private_address
from crawler.exchange import FetchError
from crawler.workers import Workers
from tests.crawler.crawls.shop import Answer, Shop, links, listing, picture, product, redirect


def test_nothing_leads_out_of_scope(shop, operator, elsewhere, tmp_path):
    (local := tmp_path / "local.html").write_text(product("Local"))
    manual = links([f"{elsewhere.url}/manual.pdf"], "Manual")
    listed = [f"{elsewhere.url}/listed", local.as_uri()]
    shop.pages = {
        "/robots.txt": f"Sitemap: {elsewhere.url}/map.xml\nSitemap: {shop.url}/map.txt",
        "/map.txt": "\n".join(listed),
        "/": listing(["/hop", "/file", "/item/1", "/item/2", f"{elsewhere.url}/linked"]),
        "/hop": redirect("/hop2"),
        "/hop2": redirect(f"{elsewhere.url}/hopped"),
        "/file": redirect(local.as_uri()),
        "/item/1": product("Pan", body=manual, image=f"{elsewhere.url}/pan.png"),
        "/item/2": product("Pot", image="/pot.png"),
        "/pot.png": redirect(f"{elsewhere.url}/pot.png"),
    }
    operator.set_options(documents=True)
    errors = operator.crawl().stats["errors"]
    assert not elsewhere.asked
    assert errors == {"out_of_scope": 2, "bad_address": 1, "image_out_of_scope": 2}
    assert operator.prices().keys() == {"Pan", "Pot"}


def test_a_site_added_as_public_is_not_crawled_once_its_name_resolves_privately(shop, operator):
    shop.stock(1)
    operator.change(url=f"http://localhost:{shop.server_port}/")
    operator.set_options(private=False)
    assert "private address" in operator.crawl(ends="failed").message
    assert not shop.asked


def test_a_feeds_pictures_are_not_fetched_from_a_private_address(shop, specseek, tmp_path):
    (feed := tmp_path / "feed.jsonl").write_text(f'{{"name": "Pan", "image": "{shop.url}/a.png"}}')
    done = specseek("import", feed, "--source", "feed", "--images")
    assert "image_private_address 1" in done.stderr
    assert not shop.asked


@pytest.mark.parametrize("address", ["10.0.0.1", "100.64.0.1", "::ffff:127.0.0.1", "fd00::1", "::"])
def test_private_addresses(address):
    assert is_private_address(address)


@pytest.mark.usefixtures("each_database")
def test_limits_on_bytes_decompression_and_pixels(shop, operator):
    flood = b" " * 17 * 2**20
    shop.pages = {
        "/": listing(["/huge", "/packed", "/binary", "/loop", "/item/1", "/item/2", "/item/3"]),
        "/huge": flood,
        "/packed": Answer(body=gzip.compress(flood), headers=(("Content-Encoding", "gzip"),)),
        "/binary": bytes(range(256)) * 20,
        "/loop": redirect("/loop"),
        "/vast.png": picture((8000, 8000), "1"),
        "/text.png": "no picture",
        "/good.png": picture(),
    }
    for n, name in enumerate(("vast", "text", "good"), 1):
        shop.pages[f"/item/{n}"] = product(f"Kettle {n}", image=f"/{name}.png")
    stats = operator.crawl().stats
    assert stats["errors"] == {"too_large": 2, "redirect_loop": 1, "image_unreadable": 2}
    assert (stats["products"], stats["images"]) == (3, 1)


def test_an_unverified_certificate_is_refused(operator, tmp_path):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "127.0.0.1")])
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(1))
    pem = serialization.Encoding.PEM
    (file := tmp_path / "own.pem").write_bytes(
        builder.sign(key, hashes.SHA256()).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    secure = Shop()
    secure.socket = context.wrap_socket(secure.socket, server_side=True)
    secure.start()
    try:
        operator.change(url=secure.url.replace("http:", "https:"))
        assert "no valid certificate" in operator.crawl(ends="failed").message
    finally:
        secure.stop()
    assert not secure.asked


def test_a_page_that_crashes_the_parser_costs_only_itself(operator):
    async def crash_and_go_on():
        with pytest.raises(FetchError, match="crashes"):
            await workers.run("the page", os._exit, 1)
        return await workers.digest("http://shop.example/pan", product("Pan"))

    workers = Workers(operator.site)
    try:
        assert asyncio.run(crash_and_go_on()).extraction.products[0].name == "Pan"
    finally:
        workers.close()
