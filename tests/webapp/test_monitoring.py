import pytest
from prometheus_client.parser import text_string_to_metric_families

from catalog.errors import Unavailable, UserError
from webapp.service import EXTENSION


def samples(response):
    families = text_string_to_metric_families(response.text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_metrics_count_requests_by_route_and_describe_the_data(own_client, shop, bearer):
    home, client = own_client()
    shop.stock(home, 'A "shop"', [shop.offer("Kettle", 9)])
    for path in ("/api/search?q=kettle", "/api/search", "/api/products/1", "/api/products/9", "/x"):
        client.get(path)
    assert client.get("/metrics", headers=bearer(home, "push")).status_code == 403
    found = samples(client.get("/metrics", headers=bearer(home, "metrics")))
    counts = {key[1:]: n for key, n in found.items() if key[0] == "specseek_request_seconds_count"}
    assert counts == {
        ("/api/search", "200"): 2,
        ("/api/products/*", "200"): 1,
        ("/api/products/*", "404"): 1,
        ("/metrics", "403"): 1,
        ("other", "404"): 1,
    }
    assert found["specseek_index_products",] == found["specseek_site_offers", 'A "shop"'] == 1


def test_a_server_is_ready_once_it_has_an_index(own_client, shop):
    home, client = own_client()
    assert [client.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
    shop.stock(home, "North", [shop.offer("Kettle", 9)])
    assert client.get("/readyz").json == {"status": "ready"}


def test_with_the_engine_down_visitors_get_a_clear_503(own_client, shop, monkeypatch):
    monkeypatch.setenv("SPECSEEK_ADMIN_PUBLIC_METRICS", "true")
    home, client = own_client()
    shop.stock(home, "North", [shop.offer("Kettle", 9)])
    client.get("/api/search?q=kettle")

    def fail(_):
        raise Unavailable("secret-host:9200 refused the connection")

    monkeypatch.setattr(type(client.application.extensions[EXTENSION].engine), "view", fail)
    for path in ("/", "/search?q=kettle", "/api/search?q=kettle", "/api/suggest?q=k", "/readyz"):
        response = client.get(path)
        assert response.status_code == 503 and response.headers["Retry-After"], path
        assert "unavailable" in response.text and "secret-host" not in response.text
    assert client.get("/healthz").status_code == 200
    found = samples(client.get("/metrics"))
    assert (found["specseek_index_up",], found["specseek_database_up",]) == (0, 1)


def test_a_mistyped_proxy_is_named(own_client):
    with pytest.raises(UserError, match=r"trusted_proxies.*nginx"):
        own_client(trusted_proxies="nginx")
