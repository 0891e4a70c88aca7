import psutil
import pytest

from catalog import clock, jobs, leases, sites
from catalog.products import product_count
from catalog.site_changes import register
from catalog.sites import SiteOptions
from specseek.dispatcher import RESUME_AFTER_FAULT, Dispatcher
from specseek.launchers import Ending, open_launcher
from specseek.scheduler import LEAST_TURN_SECONDS, Scheduler


class ManualLauncher:
    """Runs nothing, so that a test decides when and how each job ends."""

    def __init__(self):
        self.running, self.endings = [], {}

    def room(self):
        return 2 - len(self.running)

    def launch(self, job_id):
        self.running.append(job_id)

    def holds(self, job_id):
        return job_id in self.running

    def kill(self, job_id):
        self.running.remove(job_id)

    def ended(self):
        endings, self.endings = self.endings, {}
        self.running = [id for id in self.running if id not in endings]
        return endings

    def close(self):
        return self.running


class World:
    def __init__(self, home):
        self.home, self.now, self.launcher = home, clock.now(), ManualLauncher()
        self.dispatcher = Dispatcher(home, self.launcher)
        self.scheduler = Scheduler(home, self.dispatcher)

    def add(self, name, schedule="1h"):
        return register(self.home, f"http://127.0.0.1:9/{name}", name, schedule=schedule)

    def after(self, seconds):
        """The modes of the jobs that run once that time has passed."""
        self.now += seconds
        with self.home.database.writing() as connection:
            for job_id in self.launcher.running:
                jobs.heartbeat(connection, job_id, {})
        self.scheduler.step()
        return [jobs.get(self.home.database.held(), id).mode for id in self.launcher.running]

    def finish(self, state="done", **stats):
        with self.home.database.writing() as connection:
            jobs.finish(connection, self.launcher.running[0], state, stats)
        self.launcher.endings[self.launcher.running[0]] = Ending("exited with status 0")

    def push(self, site):
        with self.home.database.writing() as connection:
            jobs.request(connection, "crawl", site.id, {"mode": "push", "urls": [site.url]})


@pytest.fixture
def world(home, monkeypatch):
    made = World(home)
    monkeypatch.setattr(clock, "now", lambda: made.now)
    return made


def test_a_full_crawl_comes_first_and_again_each_week(world):
    world.add("a")
    assert world.after(0) == ["full"]
    world.finish()
    assert world.after(clock.HOUR - 1) == []
    assert world.after(1) == ["incremental"]
    world.finish()
    assert world.after(7 * clock.DAY) == ["full"]


def test_runs_never_overlap_and_missed_ones_catch_up_once(world):
    world.add("a")
    world.after(0)
    assert world.after(10 * clock.HOUR) == ["full"]
    world.finish()
    assert world.after(0) == ["incremental"]
    world.finish()
    assert world.after(1) == []


def test_several_sites_run_at_a_time_up_to_the_limit(world):
    for name in "abc":
        world.add(name)
    world.add("manual", "never")
    assert len(world.after(0)) == 2
    for remaining in (2, 1, 0):
        world.finish()
        assert len(world.after(1)) == remaining


def test_one_scheduler_acts_until_it_falls_silent_or_resigns(world, home):
    other = World(home)
    for name in "abcd":
        world.add(name)
    world.after(0)
    other.scheduler.step()
    assert (len(world.launcher.running), other.launcher.running) == (2, [])
    world.now += leases.LEASE_SECONDS + 1
    other.scheduler.step()
    assert len(other.launcher.running) == 2
    world.add("e")
    world.finish()
    assert len(world.after(0)) == 1
    other.scheduler.resign()
    assert len(world.after(0)) == 2


def test_a_scheduler_for_requests_gives_way_to_one_that_keeps_the_schedule(world, home):
    other = ManualLauncher()
    for_requests = Scheduler(home, Dispatcher(home, other), keeps_schedule=False)
    world.push(world.add("a", "never"))
    world.add("b")
    for_requests.step()
    assert (len(other.running), world.after(10)) == (1, ["full"])
    world.push(world.add("c", "never"))
    for_requests.step()
    assert (len(other.running), world.after(0)) == (1, ["full", "push"])


@pytest.mark.parametrize("is_wanted", [True, False])
def test_a_lost_run_is_taken_back_unless_it_was_to_stop(world, home, is_wanted):
    world.push(world.add("a", "never"))
    world.after(0)
    [lost] = world.launcher.running
    if not is_wanted:
        with home.database.writing() as connection:
            jobs.request_stop(connection, lost)
    world.launcher.endings[lost] = Ending("was lost", is_lost=True)
    assert world.after(0) == (["push"] if is_wanted else [])
    with home.database.writing() as connection:
        assert not jobs.heartbeat(connection, lost, {})


def test_a_site_that_asked_for_a_rest_gets_it_from_pushes_too(world):
    site = world.add("a")
    world.after(0)
    world.finish("failed", retry_at=world.now + 3 * clock.HOUR)
    world.push(site)
    assert world.after(3 * clock.HOUR - 1) == []
    assert world.after(1) == ["push"]
    world.finish()
    assert world.after(0) == ["full"]


def test_a_long_run_steps_aside_for_a_push_and_goes_on(world, home):
    site = world.add("a")
    world.after(0)
    world.push(site)
    world.after(1)
    assert not jobs.get(home.database.held(), world.launcher.running[0]).stop_requested
    world.after(LEAST_TURN_SECONDS)
    assert jobs.get(home.database.held(), world.launcher.running[0]).stop_requested
    world.finish("stopped")
    assert world.after(0) == ["push"]
    world.finish()
    assert world.after(0) == ["full"]


def test_a_crashed_run_is_failed_and_resumed_after_a_pause(world, home):
    world.add("a", "1d")
    world.after(0)
    world.launcher.endings[world.launcher.running[0]] = Ending("was killed by signal 9")
    assert world.after(0) == []
    [job] = jobs.recent(home.database.held())
    assert (job.state, job.message) == ("failed", "The crawler was killed by signal 9.")
    assert world.after(RESUME_AFTER_FAULT) == ["full"]


def test_a_run_cut_off_by_shutdown_is_due_again(world, home):
    site = world.add("a")
    with world.dispatcher:
        world.after(0)
    assert [due.id for due in sites.due_sites(home.database.held(), world.now)] == [site.id]


def test_a_frozen_crawler_is_killed_and_the_next_one_finishes(world, home, shop, wait_for):
    register(home, shop.url, options=SiteOptions(delay=0), schedule="1d")
    connection = home.database.held()
    shop.gate.clear()
    with Dispatcher(home, open_launcher(home)) as dispatcher:
        scheduler = Scheduler(home, dispatcher)
        scheduler.step()
        wait_for(shop.is_holding.is_set)
        [crawler] = [each for each in psutil.Process().children() if "crawler" in each.cmdline()]
        with home.database.writing():  # so that it is not frozen while it holds the lock
            crawler.suspend()
        world.now += home.settings.schedule.stuck_seconds + clock.HOUR
        scheduler.step()
        assert "Stuck" in jobs.recent(connection)[0].message
        assert not crawler.is_running()
        shop.gate.set()
        world.now += RESUME_AFTER_FAULT
        scheduler.step()
        wait_for(lambda: not jobs.active(connection))
    assert (jobs.recent(connection)[0].state, product_count(connection)) == ("done", 3)
