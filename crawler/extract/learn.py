"""Writes site rules from a few pages and the values wanted from them."""

import html
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from catalog.errors import UserError
from catalog.text import tidy
from crawler.extract import Extraction, Page, extract
from crawler.extract.learn_candidates import Candidate, Locator, comparable
from crawler.extract.learn_urls import is_telling, url_pattern
from crawler.extract.rules import extract_with, is_match
from crawler.extract.rules_schema import (
    AUTO,
    FIELDS,
    Choices,
    Rules,
    Selector,
    parse_rules,
    rules_text,
)
from crawler.extract.rules_select import SEPARATORS, Finder
from crawler.extract.rules_values import FieldValue, field_value, parse_value

MAX_EXAMPLES = 5
MAX_OTHERS = 20
MAX_VALUES = 40
MAX_CANDIDATES = 600
SHORTLIST = 40
SPEC_PREFIX = "specs."

# What the pages without given values say about a selector, weighed against its risk.
FOR_YIELDING = 3.0
FOR_AGREEING = 6.0
AGAINST_CONSTANT = 8.0
AGAINST_CUT_SHORT = 6.0

AGAINST_AMBIGUOUS = 1.0
FOR_NAMING_THE_FIELD = 0.6
AGAINST_NAMING_ANOTHER = 2.0
# Words that pages use for a field, besides its own name.
_ALSO_CALLED = {
    "name": ("h1", "title"),
    "brand": ("manufacturer", "vendor", "maker", "品牌"),
    "price": ("价",),
    "availability": ("stock", "库存"),
    "category": ("crumb",),
}
# Amounts that often equal the price, until shipping is charged or there is a sale.
_NOT_CALLED = {
    "price": ("total", "shipping", "excl", "listprice", "list-price", "list price", "合计", "原价")
}


class Example(NamedTuple):
    """`values` maps a field, or any other label for a spec, to its text. "" means it has none."""

    page: Page
    values: Mapping[str, str]


class Trial(NamedTuple):
    url: str
    values: dict[str, str | None]  # under the names that were asked for
    result: Extraction


class Learned(NamedTuple):
    toml: str
    rules: Rules
    examples: list[Trial]
    others: list[Trial]
    warnings: list[str]


class _Lesson(NamedTuple):
    locator: Locator
    wanted: FieldValue | None


class _Tested(NamedTuple):
    candidate: Candidate
    given: list[object]  # what it yields on each example


def learn(
    examples: Sequence[Example], others: Sequence[Page] = (), rules_toml: str = ""
) -> Learned:
    """`rules_toml` with a rule for each value. Nothing is fetched or saved.

    `others` are more product pages of the site. They help to choose among selectors that fit the
    examples equally well, and the result shows what the rules yield on them.
    """
    names = _checked_names(examples)
    rules = parse_rules(rules_toml, "the site's rules")
    locators = [Locator(Finder(example.page), rules.currency) for example in examples]
    finders = [Finder(page) for page in others[:MAX_OTHERS]]
    automatic = [extract(example.page) for example in examples]
    second = rules.spec_page
    if second and not all(is_match(second.urls, example.page.url) for example in examples):
        second = None
    warnings: list[str] = []
    for name in names:
        field = _field_of(name)
        taught = [at for at, example in enumerate(examples) if name in example.values]
        lessons = [_lesson(field, examples[at].values[name], locators[at], rules) for at in taught]
        choices = _choose(field, lessons, finders, rules.currency)
        if not choices and any(lesson.wanted is not None for lesson in lessons):
            warnings.append(
                f"No rule was learned for {name}: its value is not on the page as given."
            )
            continue
        if field == "name" or (
            choices and _already_right(field, lessons, [automatic[at] for at in taught])
        ):
            choices.append(Selector(css=AUTO))
        fields = second.fields if second else rules.fields
        (fields if field in FIELDS else rules.specs)[field.removeprefix(SPEC_PREFIX)] = choices
    if len(warnings) == len(names):
        raise UserError(" ".join(warnings) + " Copy each value exactly as the page shows it.")
    if not second:
        _learn_addresses(rules, examples, automatic)
    toml = rules_text(rules)
    rules = parse_rules(toml, "the learned rules")
    trials = [trial(example.page, rules, names) for example in examples]
    warnings += _differences(examples, trials, locators, rules)
    return Learned(toml, rules, trials, [trial(f.page, rules, names) for f in finders], warnings)


def _checked_names(examples: Sequence[Example]) -> list[str]:
    if not 1 <= len(examples) <= MAX_EXAMPLES:
        raise UserError(f"Give between 1 and {MAX_EXAMPLES} example pages.")
    for page, values in examples:
        if page.refusal:
            raise UserError(f"{page.url}: {page.refusal}.")
        if not values:
            raise UserError(f"{page.url}: give the values wanted from it, such as price=19.99.")
    names = list(dict.fromkeys(name for example in examples for name in example.values))
    if len(names) > MAX_VALUES:
        raise UserError(f"At most {MAX_VALUES} values can be learned at once.")
    for name in names:
        if _field_of(name) not in FIELDS and (close := get_close_matches(name, FIELDS, 1, 0.85)):
            raise UserError(
                f"`{name}` is not a field. Did you mean `{close[0]}`? "
                f"For a spec of that name, write `{SPEC_PREFIX}{name}`."
            )
    return names


def _field_of(name: str) -> str:
    return name.lower() if name.lower() in FIELDS else SPEC_PREFIX + name.removeprefix(SPEC_PREFIX)


def _lesson(field: str, written: str, locator: Locator, rules: Rules) -> _Lesson:
    text = tidy(html.unescape(written)).strip(SEPARATORS)
    wanted = parse_value(field, text, locator.finder, rules.currency) if text else None
    if text and wanted is None:
        raise UserError(f"{locator.finder.page.url}: {written!r} is not a valid {field}.")
    return _Lesson(locator, wanted)


def _choose(
    field: str, lessons: list[_Lesson], others: list[Finder], currency: str | None
) -> Choices:
    """The best selector, then others for the examples on which it finds nothing."""

    def yields(selector: Selector, finders: Iterable[Finder]) -> list[object]:
        return [comparable(field_value(field, selector, each, currency)) for each in finders]

    finders = [lesson.locator.finder for lesson in lessons]
    wanted = [comparable(lesson.wanted) for lesson in lessons]
    tested = [_Tested(each, yields(each.selector, finders)) for each in _candidates(field, lessons)]
    unsolved = {at for at, value in enumerate(wanted) if value is not None}
    absent = set(range(len(wanted))) - unsolved
    choices: Choices = []
    while unsolved:
        # Later selectors run only where earlier ones find nothing, so none may be wrong here.
        merits = [
            (
                not any(given[at] not in (None, wanted[at]) for at in unsolved | absent),
                sum(given[at] == wanted[at] for at in unsolved),
            )
            for _, given in tested
        ]
        top = max((merit for merit in merits if merit[1]), default=None)
        if top is None:
            break
        shortlist = [each for each, merit in zip(tested, merits, strict=True) if merit == top]
        shortlist = shortlist[:SHORTLIST]
        elsewhere = [yields(each.candidate.selector, others) for each in shortlist]
        risks = [
            each.candidate.risk + AGAINST_AMBIGUOUS * _is_ambiguous(field, each.candidate, finders)
            for each in shortlist
        ]
        scores = _scores(risks, elsewhere, wanted)
        best = shortlist[scores.index(max(scores))]
        choices.append(best.candidate.selector)
        unsolved = {at for at in unsolved if best.given[at] is None}
    return choices


def _candidates(field: str, lessons: list[_Lesson]) -> list[Candidate]:
    """Least risky first, with a fair share from each example."""
    distinct: dict[str, Candidate] = {}
    words = (field.removeprefix(SPEC_PREFIX).lower(), *_ALSO_CALLED.get(field, ()))
    for locator, wanted in lessons:
        found = locator.candidates(field, wanted) if wanted is not None else ()
        for candidate in sorted(found, key=lambda each: each.risk)[
            : MAX_CANDIDATES // len(lessons)
        ]:
            selector, risk = candidate
            wording = f"{selector.css} {selector.label}".lower()
            if any(word in wording for word in _NOT_CALLED.get(field, ())):
                risk += AGAINST_NAMING_ANOTHER
            elif any(word in wording for word in words):
                risk = max(risk - FOR_NAMING_THE_FIELD, risk / 2)
            distinct.setdefault(repr(selector), Candidate(selector, risk))
    return sorted(distinct.values(), key=lambda each: each.risk)


def _is_ambiguous(field: str, candidate: Candidate, finders: list[Finder]) -> bool:
    """Whether it is right only by being first among matches that differ."""
    return field != "category" and any(len(set(f.texts(candidate.selector))) > 1 for f in finders)


def _scores(risks: list[float], elsewhere: list[list[object]], wanted: list[object]) -> list[float]:
    pages = len(elsewhere[0])
    if not pages:
        return [-risk for risk in risks]
    # A menu or a footer yields the same everywhere, while the product's own value changes.
    constant = [pages > 1 and {*values, *wanted} - {None} == {wanted[0]} for values in elsewhere]
    votes = [Counter[object]() for _ in range(pages)]
    for values, risk, is_constant in zip(elsewhere, risks, constant, strict=True):
        for tally, value in zip(votes, values, strict=True):
            if value is not None and not is_constant:
                tally[value] += round(100 / risk)
    scores = []
    for values, risk, is_constant in zip(elsewhere, risks, constant, strict=True):
        shares = [
            tally[value] / max(tally.values(), default=1)
            for tally, value in zip(votes, values, strict=True)
            if value is not None
        ]
        support = (FOR_YIELDING * len(shares) + FOR_AGREEING * sum(shares)) / pages
        is_cut = any(isinstance(value, str) and value.endswith("...") for value in values)
        scores.append(support - risk - AGAINST_CONSTANT * is_constant - AGAINST_CUT_SHORT * is_cut)
    return scores


def _already_right(field: str, lessons: list[_Lesson], automatic: list[Extraction]) -> bool:
    return all(
        comparable(_value_in(result, field)) == comparable(lesson.wanted)
        for lesson, result in zip(lessons, automatic, strict=True)
    )


def _learn_addresses(
    rules: Rules, examples: Sequence[Example], automatic: list[Extraction]
) -> None:
    """Marks addresses like the examples' as likely products, and rules out no others."""
    urls = [page.url for page, _ in examples if not is_match(rules.urls.product, page.url)]
    pattern = url_pattern(urls)
    if pattern and (is_telling(pattern) or not all(result.products for result in automatic)):
        if not rules.urls.product:
            rules.urls.others = "auto"
        rules.urls.product = [*rules.urls.product, pattern]


def _value_in(result: Extraction, field: str) -> FieldValue | None:
    if not result.products:
        return None
    row = result.products[0]
    return (
        getattr(row, field) if field in FIELDS else row.specs.get(field.removeprefix(SPEC_PREFIX))
    )


def trial(page: Page, rules: Rules, names: list[str]) -> Trial:
    result = extract_with(page, rules)
    values = {name: _value_in(result, _field_of(name)) for name in names}
    return Trial(page.url, {n: None if v is None else str(v) for n, v in values.items()}, result)


def _differences(
    examples: Sequence[Example], trials: list[Trial], locators: list[Locator], rules: Rules
) -> list[str]:
    notes = []
    for example, tried, locator in zip(examples, trials, locators, strict=True):
        if not tried.result.products:
            notes.append(
                f"{tried.url} yields no product: {tried.result.reason}. Give its name and price."
            )
            continue
        for name, written in example.values.items():
            field = _field_of(name)
            wanted = _lesson(field, written, locator, rules).wanted
            if comparable(_value_in(tried.result, field)) != comparable(wanted):
                notes.append(
                    f"{tried.url}: {name} comes out as {tried.values[name]!r}, not {written!r}."
                )
    return notes
