import re

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from catalog.errors import Unavailable
from catalog.matching.decisions import merge_products
from webapp.answers import SearchAnswer
from webapp.product import Product

PHONES = "category=Electronics+>+Phones"


def names(client, query_string):
    answer = client.get(f"/api/search?{query_string}")
    assert answer.status_code == 200, answer.json
    return [hit["name"].partition(" 12GB")[0] for hit in answer.json["hits"] if not hit["partial"]]


def test_search_answers_in_the_described_shape(client):
    response = client.get("/api/search?q=mate+70+256GB&facets=brand,price&highlight=1")
    answer = msgspec.json.decode(response.data, type=SearchAnswer)
    hit = answer.hits[0]
    assert (hit.price, hit.currency, hit.partial) == (4999, "CNY", False)
    assert {offer.source for offer in hit.offers} == {"North", "South", "East"}
    assert [facet.count for facet in answer.facets["brand"]] == [answer.total]
    assert answer.filters[0].field == "storage_gb"
    assert "Mate" in "".join(hit.name[start:end] for start, end in answer.highlights[hit.id])
    assert response.headers["X-Content-Type-Options"] == "nosniff"
    assert "Set-Cookie" not in response.headers and "Vary" not in response.headers


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ("brand=Samsung&brand=Xiaomi", ["Samsung Galaxy S24", "Xiaomi 15", "Samsung Galaxy A15"]),
        ("brand=Samsung&in_stock=1", ["Samsung Galaxy S24"]),
        ("price_min=3999&price_max=4299", ["Xiaomi 15", "Huawei Pura 70"]),
        ("battery_mah_min=5100&price_max=&utm_source=mail", ["Xiaomi 15"]),
        ("storage_gb=128&nfc=1&updated_since=1d", ["Samsung Galaxy S24"]),
        ("source=South", ["Huawei Mate 70"]),
        ("q=mate&fold=0", ["Huawei Mate 70", "Huawei Mate 70"]),
        ("limit=1&offset=1", ["Xiaomi 15"]),
        ("updated_since=2999-01-01", []),
    ],
)
def test_filters(client, filters, expected):
    assert names(client, f"{PHONES}&sort=price_asc&{filters}") == expected


def test_default_facets_are_those_of_the_page(client):
    answer = client.get(f"/api/search?{PHONES}&facets=default&limit=0").json
    assert answer["hits"] == [] and answer["total"] == 5
    assert {"brand", "source"} <= answer["facets"].keys()
    assert {"price", "battery_mah"} <= answer["histograms"].keys()


@pytest.mark.parametrize(
    ("query_string", "cause"),
    [
        ("limit=101", "limit"),
        ("offset=-1", "offset"),
        ("offset=" + "9" * 5000, "offset"),
        ("sort=cheap", "price_asc"),
        ("price_min=nan", "price_min"),
        ("prize_min=3", "prize"),
        ("fold=maybe", "fold"),
        ("facets=colur", "colur"),
        ("currency=dollar", "currency"),
        ("updated_since=soon", "updated_since"),
        ("q=" + "x" * 501, "500"),
        ("a=1&" * 300, "200"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_parameter_is_named(client, query_string, cause):
    answer = client.get(f"/api/search?{query_string}")
    assert answer.status_code == 400 and cause in answer.json["error"]
    page = client.get(f"/search?{query_string}", headers={"Accept-Language": "zh"})
    if not query_string.startswith(("limit", "offset", "facets")):
        assert page.status_code == 400 and "无法处理" in page.text and cause in page.text


NAMES = "q id page limit offset sort fold facets currency correct explain in_stock updated_since"
NAMES += " brand category source price price_min price_max storage_gb ram_gb_max nfc spec.x lang"
ODD = "0 1 -1 50 1200 1e308 -1e308 0001-01-01 9999-12-31T23:59-23:59 99999d %00 %ff %ed%a0%80 \xff"
ODD += ' default brand price XXX price_asc mate * " ( %25s > +>+ 99999999999999999999 ²'


@settings(max_examples=120)
@given(
    st.sampled_from(["/search", "/api/search", "/api/search/alternatives", "/api/suggest"])
    | st.just("/compare"),
    st.dictionaries(
        st.sampled_from(NAMES.split()),
        st.sampled_from(ODD.split()) | st.text(st.characters(max_codepoint=255), max_size=8),
        max_size=3,
    ),
)
def test_no_query_string_breaks_the_server(app, path, parameters):
    raw = "&".join(f"{name}={value}" for name, value in parameters.items())
    response = app.test_client().get(path, environ_overrides={"QUERY_STRING": raw})
    assert response.status_code in (200, 302, 400)


def test_a_product_has_all_that_its_page_shows(client, product_id):
    response = client.get(f"/api/products/{product_id('mate 70 256GB')}")
    product = msgspec.json.decode(response.data, type=Product)
    assert [point.price for point in product.offers[0].history] == [5499, 4599, 5299, 4999]
    assert [each.attributes["storage_gb"] for each in product.variants] == [256, 512]
    assert [group.heading for group in product.specs] == ["Hardware", "Body"]
    assert "picture.png" not in response.text
    assert client.get(f"/api/products/{product.id}/similar").json


def test_the_other_routes(client, product_id):
    assert client.get("/healthz").json == {"status": "ok"}
    suggestions = client.get("/api/suggest?q=pur").json["suggestions"]
    assert "Pura 70" in suggestions[0]["text"]
    assert client.get("/api/suggest/opensearch?q=pur").json[1][0] == suggestions[0]["text"]
    (way_out,) = client.get("/api/search/alternatives?q=xiaomi&price_max=5&in_stock=1").json
    assert (way_out["query_string"], way_out["total"]) == ("q=xiaomi&in_stock=1", 1)
    electronics = client.get("/api/browse").json["categories"][0]
    assert [each["name"] for each in electronics["children"]] == ["Cables", "Phones", "Cases"]
    assert client.get("/api/price-drops").json[0]["previous_price"] == 5299
    assert client.get("/api/fields").json["attributes"]["storage_gb"]["unit"] == "GB"
    compared = client.get(f"/api/compare?id={product_id('pura')},{product_id('xiaomi')}").json
    differing = {row["field"] for row in compared["attributes"] if row["differs"]}
    assert differing == {"brand", "battery_mah"}
    assert client.get("/api/compare?id=1,2,3,4,5").status_code == 400


def test_errors_are_json(client):
    for path in ("/api/nothing", "/api/products/999999", "/api/products/" + "9" * 5000):
        assert client.get(path).json["status"] == 404
    refused = client.post("/api/search")
    assert refused.json["status"] == 405 and "GET" in refused.allow
    assert client.head("/api/search").data == b""


def test_openapi_describes_every_route(app, client):
    description = client.get("/api/openapi.json").json
    rules = [rule.rule for rule in app.url_map.iter_rules() if rule.rule.startswith("/api/")]
    routes = {re.sub("<.*?>", "{id}", rule) for rule in rules} | {"/healthz", "/readyz"}
    assert description["paths"].keys() == routes - {"/api/openapi.json"}
    assert "partial" in description["components"]["schemas"]["SearchHit"]["required"]
    # schemathesis cannot check an answer that is a tuple.
    assert "prefixItems" not in str(description["paths"])
    assert "sku" in description["components"]["schemas"]["Row"]["properties"]


@pytest.mark.parametrize(
    ("setting", "allowed"),
    [
        ("", None),
        ("https://a.example", "https://a.example"),
        ("https://b.example", None),
        ("*", "*"),
    ],
)
def test_cors_is_opt_in_and_only_for_the_api(own_client, setting, allowed):
    _, client = own_client(cors_origins=setting)
    origin = {"Origin": "https://a.example"}
    for path in ("/api/search", "/api/search?limit=x", "/api/nothing"):
        assert client.get(path, headers=origin).access_control_allow_origin == allowed
    assert client.get("/", headers=origin).access_control_allow_origin is None


@pytest.mark.parametrize(("cache", "searches"), [("true", 1), ("false", 2)])
def test_the_cache_saves_searches_and_is_never_stale(
    own_client, shop, monkeypatch, cache, searches
):
    home, client = own_client(cache=cache)
    shop.stock(home, "North", [shop.offer("Blue kettle", 30)])
    searcher = client.application.extensions["specseek"].searcher
    asked, search = [], searcher.search
    monkeypatch.setattr(searcher, "search", lambda request: asked.append(1) or search(request))
    monkeypatch.setattr("webapp.service.now", lambda: 0)
    for _ in range(2):
        assert names(client, "q=kettle&price_max=40") == ["Blue kettle"]
    assert len(asked) == searches
    shop.stock(home, "North", [shop.offer("Blue kettle", 50), shop.offer("Red kettle", 20)])
    assert names(client, "q=kettle&price_max=40") == ["Red kettle"]


def test_a_merged_product_leads_to_its_successor(own_client, shop):
    home, client = own_client()
    shop.stock(home, "North", [shop.offer("Blue kettle", 30)])
    shop.stock(home, "South", [shop.offer("Water boiler", 20)])
    ids = [hit["id"] for hit in client.get("/api/search").json["hits"]]
    merge_products(home, *ids)
    (kept,) = {client.get(f"/api/products/{each}").json["id"] for each in ids}
    (old,) = set(ids) - {kept}
    moved = client.get(f"/products/{old}")
    assert (moved.status_code, moved.location) == (301, f"/products/{kept}")


def test_an_engine_that_is_down_gives_503(own_client, monkeypatch):
    def down(_request):
        raise Unavailable("Cannot reach secret-host:9200")

    _, client = own_client()
    monkeypatch.setattr(client.application.extensions["specseek"].searcher, "search", down)
    for path in ("/api/search", "/search", "/"):
        response = client.get(path)
        assert response.status_code == 503 and response.retry_after
        assert "unavailable" in response.text and "secret-host" not in response.text
