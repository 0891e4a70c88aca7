"""The operator's hand on search. It is read at query time, so a change needs no reindex."""

from typing import Literal, NamedTuple, get_args

from sqlalchemy import Connection, delete, func, insert, select

from catalog.clock import now
from catalog.errors import UserError
from catalog.home import Home
from catalog.sites import find_site, site_named
from catalog.synonyms import parse_synonym
from catalog.tables.curation import curation
from catalog.tables.products import products
from catalog.text import atoms, tidy

Kind = Literal[
    "synonym",  # subject: `a, b` or `a => b`
    "word",  # subject: a Chinese word for the segmenter
    "pin",  # subject: a query; target: a product ID
    "block_product",  # subject: a product ID
    "block_site",  # subject: a site's name
    "block_term",  # subject: a word or phrase
    "demote_product",
    "demote_site",
    "demote_term",
]
KINDS: tuple[Kind, ...] = get_args(Kind)
LONGEST_SUBJECT = 500


class Rule(NamedTuple):
    id: int
    kind: Kind
    subject: str
    target: str


def add_rule(connection: Connection, kind: Kind, subject: str, target: str = "") -> Rule:
    """Adding a rule that is already there changes nothing."""
    subject, target = tidy(subject), tidy(target)
    _check(connection, kind, subject, target)
    values = {"kind": kind, "subject": subject, "target": target}
    rule_id = connection.scalar(select(curation.c.id).filter_by(**values))
    if rule_id is None:
        rule_id = connection.execute(insert(curation).values(**values, created_at=now())).lastrowid
    return Rule(rule_id, kind, subject, target)


def remove_rule(connection: Connection, rule_id: int) -> None:
    connection.execute(delete(curation).filter_by(id=rule_id))


def impose(home: Home, kind: Kind, subject: str, target: str = "") -> Rule:
    """Adds a rule, and has it take effect."""
    with home.database.writing() as connection:
        rule = add_rule(connection, kind, subject, target)
        _apply(home, connection, rule)
        return rule


def withdraw(home: Home, rule_id: int) -> Rule:
    with home.database.writing() as connection:
        rule = next((rule for rule in all_rules(connection) if rule.id == rule_id), None)
        if rule is None:
            raise UserError(f"There is no rule {rule_id}.")
        remove_rule(connection, rule_id)
        _apply(home, connection, rule)
        return rule


def follow_site(connection: Connection, name: str, new_name: str | None) -> None:
    """Keeps a site's rules with it when it is renamed, or drops them when it is removed."""
    for rule in all_rules(connection):
        if rule.kind.endswith("_site") and rule.subject == name:
            remove_rule(connection, rule.id)
            if new_name:
                add_rule(connection, rule.kind, new_name)


def all_rules(connection: Connection) -> list[Rule]:
    columns = curation.c
    query = select(columns.id, columns.kind, columns.subject, columns.target).order_by(columns.id)
    return [Rule(*row) for row in connection.execute(query)]


def rules_version(connection: Connection) -> str:
    """Differs after any change, since IDs are never reused."""
    count, id_sum = connection.execute(select(func.count(), func.sum(curation.c.id))).one()
    return f"{count}.{id_sum}"


def _apply(home: Home, connection: Connection, rule: Rule) -> None:
    """A blocked site's offers are left out of the stored products. Other rules act on queries."""
    if rule.kind == "block_site" and (site := find_site(connection, rule.subject)):
        from catalog.store import refresh_site

        refresh_site(home, connection, site.id)


def _check(connection: Connection, kind: Kind, subject: str, target: str) -> None:
    if kind not in KINDS:
        raise UserError(f"`{kind}` is no kind of rule. Use one of {', '.join(KINDS)}.")
    if len(subject) > LONGEST_SUBJECT:
        raise UserError(f"A rule is limited to {LONGEST_SUBJECT} characters.")
    if kind.endswith("_site"):
        site_named(connection, subject)
    elif not atoms(subject):
        raise UserError(f"`{subject}` has no letters or digits.")
    if kind == "synonym":
        parse_synonym(subject)
    if target and kind != "pin":
        raise UserError("Only a pin has a target.")
    if kind == "pin" or kind.endswith("_product"):
        text = target if kind == "pin" else subject
        is_number = text.isascii() and text.isdigit() and len(text) < 19
        if not is_number or not connection.scalar(select(products.c.id).filter_by(id=int(text))):
            raise UserError(f"There is no product with the ID `{text}`.")
