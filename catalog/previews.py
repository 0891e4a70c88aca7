"""The console's requests to read a page, and their answers. The caretaker does the fetching."""

from typing import Any

import msgspec
from sqlalchemy import Connection, delete, insert, select, update

from catalog.clock import DAY, MINUTE, now
from catalog.errors import UserError
from catalog.home import Home
from catalog.tables.admin import previews

PATIENCE_SECONDS = 2 * MINUTE


class Question(msgspec.Struct, kw_only=True):
    url: str
    site_id: int | None = None  # none for a site that is yet to be added
    rules: str = ""
    values: dict[str, str] = {}  # corrections to learn rules from, before the page is read


class Answer(msgspec.Struct, kw_only=True):
    rules: str  # with what was learned
    report: dict[str, Any] = {}  # as `specseek extract` prints it
    trials: list[tuple[str, dict[str, str | None]]] = []  # the new rules on other pages
    warnings: list[str] = []
    error: str | None = None


class Preview(msgspec.Struct):
    id: int
    question: Question
    answer: Answer | None  # none until it is ready


_encode = msgspec.json.Encoder(decimal_format="number").encode


def request_preview(home: Home, question: Question) -> int:
    values = {"state": "queued", "question": _encode(question), "created_at": now()}
    with home.database.writing() as connection:
        return connection.execute(insert(previews).values(values)).lastrowid


def read_preview(connection: Connection, id: int) -> Preview:
    row = connection.execute(select(previews).filter_by(id=id)).first()
    if row is None:
        raise UserError("That preview has expired. Paste the address again.")
    question = msgspec.json.decode(row.question, type=Question)
    answer = msgspec.json.decode(row.answer, type=Answer) if row.answer else None
    if answer is None and now() - row.created_at > PATIENCE_SECONDS:
        error = "The page was not read in time. Previews need `specseek run` or `specseek serve`."
        answer = Answer(rules=question.rules, error=error)
    return Preview(id, question, answer)


def claim_preview(home: Home) -> int | None:
    """The oldest that waits, which no other node will then take."""
    is_waiting = (previews.c.state == "queued", previews.c.created_at > now() - PATIENCE_SECONDS)
    oldest = select(previews.c.id).where(*is_waiting).order_by(previews.c.id).limit(1)
    if (id := home.database.held().scalar(oldest)) is None:
        return None
    claim = update(previews).where(previews.c.id == id, *is_waiting).values(state="running")
    with home.database.writing() as connection:
        return int(id) if connection.execute(claim).rowcount else None


def answer_preview(home: Home, id: int, answer: Answer) -> None:
    """The first answer stands."""
    ending = update(previews).filter_by(id=id, state="running")
    with home.database.writing() as connection:
        connection.execute(ending.values(state="done", answer=_encode(answer)))


def forget_previews(connection: Connection) -> None:
    connection.execute(delete(previews).where(previews.c.created_at < now() - DAY))
