import re

import pytest

from catalog.credentials import set_password

PASSWORD = "a password for tests"


class Operator:
    """A browser with no script: it keeps cookies, and sends each form with its token."""

    def __init__(self, home, client):
        self.home, self.client, self.password = home, client, PASSWORD

    def token(self):
        page = self.client.get("/admin/login").text
        return re.search(r'name="csrf" value="(\w+)"', page)[1]

    def log_in(self, password=PASSWORD, address="127.0.0.1", **fields):
        form = {"password": password, "csrf": self.token(), **fields}
        return self.client.post("/admin/login", data=form, environ_base={"REMOTE_ADDR": address})

    def post(self, path, status=303, **fields):
        response = self.client.post(f"/admin{path}", data={"csrf": self.token(), **fields})
        assert response.status_code == status, response.text
        return response

    def page(self, path):
        response = self.client.get(f"/admin{path}")
        assert response.status_code == 200, response.text
        return response.text

    def found(self, query):
        hits = self.client.get("/api/search", query_string={"q": query, "fold": 0}).json["hits"]
        return [hit["name"] for hit in hits if not hit["partial"]]


@pytest.fixture
def stranger(own_client, rules_at_once):
    """Makes a console with a password, and a browser that has not logged in."""

    def make(**web_settings):
        home, client = own_client(**web_settings)
        set_password(home, PASSWORD)
        return Operator(home, client)

    return make


@pytest.fixture
def operator(stranger):
    made = stranger()
    assert made.log_in().status_code == 303
    return made
