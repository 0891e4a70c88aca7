"""The part of a server that does the console's errands: previews, learning, alerts, retention."""

import time

from catalog import clock, credentials, previews, query_log
from catalog.home import Home
from catalog.previews import Answer
from indexer.learning import learn
from specseek.child import Child, describe_exit
from specseek.configuration import ConfigurationWatch
from specseek.lifetime import Every, supervised_part
from specseek.webhook import send_alerts

_POLL_SECONDS = 0.25
_MOST_PREVIEWS = 2
_ALERT_SECONDS = 15


class Caretaker:
    """Any number may run on one database."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._previews: dict[int, tuple[Child, float]] = {}  # each with its deadline
        self._alerts = Every(_ALERT_SECONDS)
        self._retention = Every(10 * clock.MINUTE)
        self._learning = Every(home.settings.admin.learning_minutes * clock.MINUTE)

    @property
    def is_busy(self) -> bool:
        return bool(self._previews)

    def step(self) -> None:
        home = self._home
        self._settle_previews()
        if len(self._previews) < _MOST_PREVIEWS and (id := previews.claim_preview(home)):
            deadline = time.monotonic() + previews.PATIENCE_SECONDS
            self._previews[id] = (Child("specseek.previewing", id), deadline)
        if self._alerts.is_due():
            send_alerts(home)
        if self._retention.is_due():
            query_log.forget_old(home)
            with home.database.writing() as connection:
                credentials.forget_expired(connection)
                previews.forget_previews(connection)
        if self._learning.is_due():
            learn(home)

    def _settle_previews(self) -> None:
        for id, (child, deadline) in list(self._previews.items()):
            status = child.exit_status()
            if status is None and time.monotonic() < deadline:
                continue
            child.close()
            del self._previews[id]
            if status != 0:
                ending = "took too long" if status is None else describe_exit(status)
                rules = previews.read_preview(self._home.database.held(), id).question.rules
                failure = Answer(rules=rules, error=f"The reader of the page {ending}.")
                previews.answer_preview(self._home, id, failure)


def _main() -> None:
    with supervised_part():
        while True:
            with Home() as home:
                watch, caretaker = ConfigurationWatch(home.path), Caretaker(home)
                while caretaker.is_busy or not watch.has_changed_validly():
                    caretaker.step()
                    time.sleep(_POLL_SECONDS)


if __name__ == "__main__":
    _main()
