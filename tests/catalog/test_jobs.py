import subprocess
import sys

import pytest

from catalog import clock, jobs, sites

FULL = {"mode": "full"}


@pytest.fixture
def connection(home):
    with home.database.writing() as opened:
        yield opened


@pytest.fixture
def site(connection):
    return sites.add_site(connection, "http://127.0.0.1:9/")


def test_runs_of_one_site_never_overlap(connection, site):
    first = jobs.start_now(connection, "crawl", site.id, FULL)
    assert jobs.start_now(connection, "crawl", site.id, FULL) is None
    assert jobs.active(connection) == [first]
    second = jobs.request(connection, "crawl", site.id, FULL)
    assert not jobs.start(connection, second.id)
    other = sites.add_site(connection, "http://127.0.0.1:10/")
    assert jobs.start_now(connection, "crawl", other.id, FULL)
    jobs.finish(connection, first.id, "done", {"pages": 3})
    assert jobs.start(connection, second.id)
    assert not jobs.start(connection, first.id)


def test_asking_twice_queues_once(connection, site):
    assert jobs.request(connection, "reindex") == jobs.request(connection, "reindex")
    for url in "aab":
        jobs.request(connection, "crawl", site.id, {"mode": "push", "urls": [url]})
    assert [job.arguments.get("urls") for job in jobs.active(connection)] == [None, ["a", "b"]]


def test_a_heartbeat_carries_stats_out_and_a_stop_in(connection, site):
    job = jobs.start_now(connection, "crawl", site.id, FULL)
    assert jobs.heartbeat(connection, job.id, {"pages": 5})
    assert jobs.get(connection, job.id).stats == {"pages": 5}
    jobs.request_stop(connection, job.id)
    assert not jobs.heartbeat(connection, job.id, {})


def test_the_first_verdict_stands(connection, site):
    job = jobs.start_now(connection, "crawl", site.id, FULL)
    jobs.finish(connection, job.id, "failed", {}, "stuck")
    jobs.finish(connection, job.id, "done", {})
    assert not jobs.heartbeat(connection, job.id, {})
    assert jobs.get(connection, job.id).state == "failed"


@pytest.mark.parametrize(("asked", "granted"), [(600, 600), (10**9, jobs.LONGEST_POSTPONEMENT)])
def test_retry_at_moves_the_next_run(connection, site, asked, granted):
    job = jobs.start_now(connection, "crawl", site.id, FULL)
    jobs.finish(connection, job.id, "failed", {"retry_at": clock.now() + asked})
    next_run_at = sites.site_by_id(connection, site.id).next_run_at
    assert next_run_at - clock.now() == pytest.approx(granted, abs=60)


def test_retry_at_does_not_schedule_a_site_that_has_no_schedule(connection):
    site = sites.add_site(connection, "http://127.0.0.1:9/", schedule="never")
    job = jobs.start_now(connection, "crawl", site.id, FULL)
    jobs.finish(connection, job.id, "failed", {"retry_at": clock.now() + 60})
    assert sites.site_by_id(connection, site.id).next_run_at is None


def test_a_job_whose_process_is_gone_gives_way_at_once(home):
    script = (
        "from catalog import jobs, home\n"
        "with home.Home() as h, h.database.writing() as c: jobs.start_now(c, 'reindex', None, {})"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    with home.database.writing() as connection:
        assert jobs.start_now(connection, "reindex", None, {})
        assert [job.state for job in jobs.recent(connection)] == ["running", "failed"]


def test_old_records_are_forgotten_but_not_active_jobs(connection, site):
    old = jobs.start_now(connection, "crawl", site.id, FULL)
    jobs.finish(connection, old.id, "done", {})
    queued = jobs.request(connection, "reindex")
    jobs.forget_before(connection, clock.now() + 1)
    assert jobs.recent(connection) == [queued]
