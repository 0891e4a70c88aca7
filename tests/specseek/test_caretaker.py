import json

import pytest
from werkzeug import Request, Response

from catalog import clock, jobs, previews
from catalog.home import Home
from catalog.previews import Question
from catalog.site_changes import register
from specseek.previewing import answer
from specseek.webhook import send_alerts
from tests.webapp.conftest import serve  # noqa: F401


def test_the_webhook_tells_of_each_change_once_and_tries_again(serve, monkeypatch):  # noqa: F811
    received, statuses = [], [500]

    @Request.application
    def hook(request):
        received.append(json.loads(request.data))
        return Response(status=statuses.pop() if statuses else 204)

    monkeypatch.setenv("SPECSEEK_ADMIN_WEBHOOK_URL", serve(hook))
    with Home() as home:
        site = register(home, "http://127.0.0.1:1/", "shop")
        for state, mode in [("done", "full"), ("failed", "push"), *[("failed", "full")] * 2] * 2:
            with home.database.writing() as connection:
                job = jobs.start_now(connection, "crawl", site.id, {"mode": mode, "urls": []})
                jobs.finish(connection, job.id, state, {"products": 3}, "Prices vanished.")
            send_alerts(home)
    events = [message["event"].removeprefix("site_") for message in received]
    assert events == ["broken", "broken", "recovered", "broken"]  # the first was refused
    assert received[0]["text"] == "shop is broken: Prices vanished."


def test_a_correction_that_cannot_be_learned_still_shows_the_page(home, shop, monkeypatch):
    monkeypatch.setattr("crawler.teaching.SECONDS_BETWEEN_FETCHES", 0)
    found = answer(home, Question(url=f"{shop.url}item/1", values={"price": "777"}))
    assert "not on the page" in found.error and found.report["products"][0]["name"] == "Kettle 1"
    assert "404" in answer(home, Question(url=f"{shop.url}gone")).error


@pytest.mark.usefixtures("each_database")
def test_a_preview_is_claimed_once_and_gives_up_when_nobody_answers(home, monkeypatch):
    id = previews.request_preview(home, Question(url="http://127.0.0.1:1/"))
    assert [previews.claim_preview(home) for _ in range(2)] == [id, None]
    assert previews.read_preview(home.database.held(), id).answer is None
    monkeypatch.setattr(previews, "now", lambda: clock.now() + clock.HOUR)
    assert "not read in time" in previews.read_preview(home.database.held(), id).answer.error
