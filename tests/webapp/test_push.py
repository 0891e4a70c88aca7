import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from catalog import jobs
from catalog.products import product_count
from catalog.rows import Row
from catalog.site_changes import pause, register
from indexer.engines import open_engine
from specseek.index_keeper import IndexKeeper

SHOP = "http://127.0.0.1:1"  # never fetched: these tests run no scheduler


@pytest.fixture
def pusher(own_client, bearer):
    home, client = own_client()
    headers = bearer(home, "push")

    def push(status=200, **body):
        response = client.post("/api/push", json={"source": "shop"} | body, headers=headers)
        assert response.status_code == status, response.text
        return response.json

    push.home, push.client, push.headers = home, client, headers
    return push


def test_a_pushed_row_is_searchable_after_one_step_of_the_keeper(pusher):
    keeper = IndexKeeper(pusher.home, open_engine(pusher.home))
    for price, counted in ((19.99, "added"), ("17,50 €", "changed")):
        row = {"name": "Brisk kettle", "sku": "007", "price": price}
        assert pusher(rows=[row], currency="EUR")[counted] == 1
        keeper.step()
        [hit] = pusher.client.get("/api/search?q=kettle").json["hits"]
        assert (hit["currency"], hit["offers"][0]["sku"]) == ("EUR", "007")
    assert hit["price"] == 17.5 and pusher(rows=[row])["unchanged"] == 1


def test_a_bad_row_is_named_and_the_rest_are_kept(pusher):
    receipt = pusher(rows=[{"price": 1}, {"name": "Kettle", "url": "ftp://x"}, 7])
    assert receipt["added"] == 1 and [each["row"] for each in receipt["rejected"]] == [0, 2]
    assert [each["row"] for each in receipt["warnings"]] == [1]
    assert "no name" in pusher(400, rows=[{"price": 1}])["error"]


def test_pushed_addresses_become_one_job_that_can_be_watched(pusher):
    register(pusher.home, SHOP, "shop")
    first, second = (pusher(urls=[f"{SHOP}/{n}"])["job"] for n in (1, 2))
    [job] = jobs.active(pusher.home.database.held())
    assert first == second == job.id and job.arguments["urls"] == [f"{SHOP}/1", f"{SHOP}/2"]
    assert pusher.client.get(f"/api/jobs/{first}", headers=pusher.headers).json["state"] == "queued"
    assert pusher.client.get("/api/jobs/99", headers=pusher.headers).status_code == 404


def test_a_refused_push_stores_nothing(pusher):
    rows = [{"name": "Kettle"}]
    assert "no site named" in pusher(400, rows=rows, urls=[SHOP])["error"]
    site = register(pusher.home, SHOP, "shop")
    assert "is not on shop" in pusher(400, rows=rows, urls=["https://other.example/"])["error"]
    assert "not a web address" in pusher(400, rows=rows, urls=["ftp://127.0.0.1:1/"])["error"]
    assert "length <= 1000" in pusher(400, rows=rows * 1001)["error"]
    assert "unknown field" in pusher(400, row=rows)["error"]
    pause(pusher.home, site)
    assert "paused" in pusher(400, rows=rows, urls=[SHOP])["error"]
    connection = pusher.home.database.held()
    assert not product_count(connection) and not jobs.active(connection)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner),
    max_leaves=4,
)
KEYS = st.sampled_from([*Row.__struct_fields__, "RAM", "weight", "价格"])


def test_any_json_in_any_field_is_stored_or_rejected(pusher):
    @settings(max_examples=60)
    @given(st.lists(st.dictionaries(KEYS, JSON, max_size=3), max_size=8))
    def check(rows):
        receipt = pusher(rows=[{"name": "Phone"} | row for row in [{}, *rows]])
        stored = receipt["added"] + receipt["changed"] + receipt["unchanged"]
        assert stored + len(receipt["rejected"]) == len(rows) + 1

    check()
    IndexKeeper(pusher.home, open_engine(pusher.home)).step()
    assert pusher.client.get("/search?q=phone").status_code == 200


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"", 400),
        (b'{"source": "\xff"}', 400),
        (b'{"source": "s", "rows": [{"name": "k", "price": 1e99999999999999999999}]}', 400),
        (b'{"source": "s", "rows": [{"name": "k", "price": 1e999999}]}', 400),
        (b'{"source": "s", "rows": ' + b"[" * 100_000, 400),
        (b" " * 10_000_001, 413),
    ],
    ids=["empty", "bytes", "exponent", "price", "deep", "large"],
)
def test_a_bad_body_is_refused(pusher, body, status):
    response = pusher.client.post("/api/push", data=body, headers=pusher.headers)
    assert response.json["status"] == status
