"""Answers one preview of the console, as `specseek learn` and `specseek extract` would."""

import sys

from catalog.errors import UserError
from catalog.home import Home
from catalog.previews import Answer, Question, answer_preview, read_preview
from crawler.extract.rules import parse_rules
from crawler.preview import preview
from crawler.teaching import Given, teach


def answer(home: Home, question: Question) -> Answer:
    """A correction that cannot be learned leaves the rules, and the page is still shown."""
    found = Answer(rules=question.rules)
    try:
        if question.values:
            given = Given(url=question.url, values=dict(question.values))
            learned = teach(home, [given], question.rules, found.warnings.append)
            found.rules = learned.toml
            found.trials = [(trial.url, trial.values) for trial in learned.others]
            found.warnings += learned.warnings
    except UserError as error:
        found.error = str(error)
    try:
        found.report = preview(home, question.url, parse_rules(found.rules, "The rules"))
    except UserError as error:
        found.error = str(error)
    return found


def _main(id: int) -> None:
    with Home() as home:
        answer_preview(home, id, answer(home, read_preview(home.database.held(), id).question))


if __name__ == "__main__":
    _main(int(sys.argv[1]))
