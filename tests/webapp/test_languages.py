import re

import pytest
from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_dir
from babel.messages.frontend import parse_mapping_cfg
from babel.messages.pofile import read_po

from webapp.languages import LANGUAGES, TRANSLATIONS, language_named


def placeholders(text):
    return set(re.findall(r"%\(\w+\)s", text))


def first(forms):
    return forms if isinstance(forms, str) else forms[0]


@pytest.mark.parametrize("code", LANGUAGES.keys() - {"en"})
def test_every_message_is_translated_and_none_is_left_over(code):
    with (TRANSLATIONS / "babel.cfg").open() as file:
        methods, options = parse_mapping_cfg(file)
    keywords = DEFAULT_KEYWORDS | {"translatable": None}
    used = extract_from_dir(TRANSLATIONS.parent, methods, options, keywords)
    with (TRANSLATIONS / code / "LC_MESSAGES" / "messages.po").open("rb") as file:
        done = {first(m.id): first(m.string) for m in read_po(file) if m.id and not m.fuzzy}
    assert {first(found[2]) for found in used} == {english for english in done if done[english]}
    for english, translated in done.items():
        assert placeholders(english) == placeholders(translated), english


@pytest.mark.parametrize(
    ("accepted", "tag"),
    [("zh-TW,en;q=0.8", "zh-Hans"), ("de,en;q=0.5,zh;q=0.7", "zh-Hans"), ("fr,zh;q=0", "en")],
)
def test_the_browser_chooses_the_language(client, accepted, tag):
    response = client.get("/browse", headers={"Accept-Language": accepted})
    assert f'<html lang="{tag}">' in response.text and "Accept-Language" in response.vary


@pytest.mark.parametrize(
    ("code", "amount", "currency", "written"),
    [
        ("zh", 4999, "CNY", "¥4,999"),
        ("en", 4999, "CNY", "CN¥4,999"),
        ("en", 19.9, "USD", "$19.90"),
        ("zh", 19.9, "USD", "US$19.90"),
        ("en", 1.125, "KWD", "KWD1.125"),
        ("en", 1234.5, None, "1,234.50"),
    ],
)
def test_prices_are_in_the_form_of_the_locale(code, amount, currency, written):
    assert language_named(code).price(amount, currency) == written
