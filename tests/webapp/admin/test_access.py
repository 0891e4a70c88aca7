import re

import pytest
from sqlalchemy import select

from catalog import clock, credentials
from catalog.site_changes import register
from catalog.tables import metadata
from webapp.admin.console import COOKIE

OPEN_PAGES = {"admin.login_page", "admin.static"}
# The only writes that need no credentials: logging in, and a shopper's report of a dead link.
OPEN_WRITES = {"admin.login", "feedback.report"}


def routes(app):
    for rule in app.url_map.iter_rules():
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            yield rule.endpoint, method, re.sub("<.*?>", "1", rule.rule)


def everything_in(home):
    with home.database.reading() as connection:
        return {name: connection.execute(select(t)).all() for name, t in metadata.tables.items()}


def test_every_admin_and_write_route_refuses_a_visitor(stranger):
    visitor = stranger()
    register(visitor.home, "http://127.0.0.1:1/")
    token, before, tried = visitor.token(), everything_in(visitor.home), 0
    for endpoint, method, path in routes(visitor.client.application):
        is_closed = method != "GET" or path.startswith(("/admin", "/api/jobs", "/metrics"))
        if not is_closed or endpoint in OPEN_PAGES | OPEN_WRITES:
            continue
        tried += 1
        for headers in ({}, {"Authorization": "Bearer specseek_wrong"}):
            response = visitor.client.open(
                path, method=method, data={"csrf": token}, headers=headers
            )
            if not path.startswith("/admin"):
                assert (response.status_code, response.www_authenticate.type) == (401, "bearer")
            elif method == "GET":
                assert response.location.startswith("/admin/login?next="), path
            else:
                assert response.status_code == 403, path
    assert tried > 30 and everything_in(visitor.home) == before


def test_every_write_route_refuses_a_session_without_its_csrf_token(operator):
    register(operator.home, "http://127.0.0.1:1/")
    app = operator.client.application
    others = re.search(r'name="csrf" value="(\w+)"', app.test_client().get("/admin/login").text)[1]
    own, before = operator.token(), everything_in(operator.home)
    attempts = [({}, {}), ({"csrf": others}, {}), ({"csrf": "é"}, {})]
    attempts.append(({"csrf": own}, {"Sec-Fetch-Site": "cross-site"}))
    writes = [(path, e) for e, method, path in routes(app) if method != "GET"]
    assert len(writes) > 20
    for path, endpoint in writes:
        for form, headers in attempts if endpoint != "feedback.report" else attempts[-1:]:
            status = operator.client.post(path, data=form, headers=headers).status_code
            assert status == (401 if path.startswith("/api/") else 403), path
    assert everything_in(operator.home) == before


def test_a_token_does_not_open_the_console(stranger, bearer):
    visitor = stranger()
    headers = bearer(visitor.home, "push", "reindex", "metrics")
    assert visitor.client.get("/admin/", headers=headers).status_code == 303


def test_with_no_password_nothing_logs_in(own_client):
    home, client = own_client()
    assert "No password is set yet" in client.get("/admin/login").text
    assert not credentials.is_password(home, "", 1)


def test_the_first_password_is_given_once_and_no_secret_is_stored(home, bearer):
    password = credentials.first_password(home)
    assert credentials.first_password(home) is None and credentials.is_password(home, password, 1)
    secrets = [password, credentials.open_session(home), bearer(home, "push")["Authorization"][7:]]
    assert not any(secret in repr(everything_in(home)) for secret in secrets)


def test_a_login_gets_a_new_safe_cookie_that_every_node_honours(stranger, own_client):
    visitor = stranger(public_url="https://prices.example")
    visitor.token()
    before = visitor.client.get_cookie(COOKIE, path="/admin").value
    visitor.log_in()
    cookie = visitor.client.get_cookie(COOKIE, path="/admin")
    assert cookie.value != before and cookie.http_only and cookie.secure
    assert cookie.same_site == "Lax"
    _, other_node = own_client()
    other_node.set_cookie(COOKIE, cookie.value)
    response = other_node.get("/admin")
    assert response.status_code == 200 and response.cache_control.no_store
    visitor.post("/logout")
    assert other_node.get("/admin").status_code == 303


def test_a_session_expires(operator, monkeypatch):
    monkeypatch.setattr(credentials, "now", lambda: clock.now() + 13 * clock.HOUR)
    assert operator.client.get("/admin/").status_code == 303


def test_changing_the_password_ends_the_other_sessions(operator):
    other = credentials.open_session(operator.home)
    operator.post("/access/password", 400, current="wrong", new="another long password")
    operator.post("/access/password", 400, current=operator.password, new="short")
    assert credentials.is_session(operator.home.database.held(), other)
    operator.post("/access/password", current=operator.password, new="another long password")
    assert not credentials.is_session(operator.home.database.held(), other)
    assert "API tokens" in operator.page("/access")


@pytest.mark.usefixtures("each_database")
def test_logins_are_throttled_by_visitor_and_for_a_while(stranger, monkeypatch):
    visitor = stranger()
    assert [visitor.log_in("wrong").status_code for _ in range(6)] == [400] * 5 + [429]
    assert visitor.log_in().status_code == 429
    assert visitor.log_in(address="127.0.0.2").status_code == 303
    monkeypatch.setattr(credentials, "now", lambda: clock.now() + credentials.THROTTLE_SECONDS)
    assert visitor.log_in().status_code == 303


def test_many_visitors_together_are_throttled_too(home, monkeypatch):
    monkeypatch.setattr(credentials, "MOST_ATTEMPTS_IN_ALL", 8)
    assert not any(credentials.is_password(home, "guess", visitor) for visitor in range(8))
    with pytest.raises(credentials.Throttled):
        credentials.is_password(home, "guess", 9)


def test_a_login_leads_only_into_the_console(stranger):
    visitor = stranger()
    assert visitor.log_in(next="/admin/reports?days=1").location == "/admin/reports?days=1"
    for wanted in ("//other.example", "https://other.example/admin", "/admin/..//other.example"):
        assert visitor.log_in(next=wanted).location == "/admin/"


@pytest.mark.usefixtures("each_database")
def test_a_token_is_shown_once_and_can_be_revoked(operator):
    page = operator.post("/access/tokens", 200, name="ci", scope="reindex").text
    secret = re.search(r'id="secret">(.*?)<', page)[1]
    headers = {"Authorization": f"Bearer {secret}"}
    assert secret not in operator.page("/access")
    assert "already" in operator.post("/access/tokens", 400, name="ci", scope="push").text
    assert operator.client.post("/api/reindex", headers=headers).json["state"] == "queued"
    assert operator.client.post("/api/push", headers=headers).status_code == 403
    operator.post("/access/tokens/revoke", token="ci")
    assert operator.client.post("/api/reindex", headers=headers).status_code == 401
