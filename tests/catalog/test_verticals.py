import pytest

from catalog.attributes import typed_attributes
from catalog.errors import UserError
from catalog.rows import Row
from catalog.verticals import load_verticals
from catalog.verticals.files import BUNDLED, check_patterns

BUNDLE = load_verticals()
WASHERS = """
label = { en = "Washing machines", zh = "洗衣机" }
facets = ["brand", "load_kg"]
brands = [["浪花", "Spray"]]
synonyms = ["washer, washing machine"]

[detect]
categories = ["washing machine", "洗衣机"]

[words]
accessories = ["hose"]

[attributes.load_kg]
label = { en = "Load", zh = "洗涤容量" }
unit = "kg"
units = { "公斤" = 1 }
min = 1
max = 30
in_name = [{ pattern = '[\\d.]+ ?(?:kg|公斤)' }]

[attributes.motor]
kind = "text"
labels = ["Motor"]

[attributes.weight_g]
min = 5000
"""


def load(folder, **files):
    for name, text in files.items():
        (folder / f"{name.replace('_', '.')}.toml").write_text(text, encoding="utf-8")
    return load_verticals(folder)


def test_bundled_patterns_compile_and_labels_are_in_both_languages():
    for vertical in BUNDLE.all.values():
        check_patterns(vertical, BUNDLED)
        for each in (vertical, *vertical.attributes.values()):
            assert each.label["en"].isascii()
            assert not each.label["zh"].isascii() or each.label["zh"] in ("5G", "NFC")


@pytest.mark.parametrize(
    ("name", "category", "labels", "expected"),
    [
        ("Star One", "Electronics > Cell Phones > Star", [], True),
        ("星河 X1", "手機 > 手機通訊 > 手機", [], True),
        ("Star One", "Phones & Accessories > Smartphones", [], True),
        ("Star One smartphone", "Phones & Accessories", [], True),
        ("Star One smartphone", None, [], True),
        ("星河 X1 5G手机", None, [], True),
        ("Star One", None, ["SIM", "Talk time"], True),
        ("Star Watch", None, ["SIM", "2G bands", "Announced", "Card slot"], True),
        ("Star One", None, [], False),
        ("Star smartphone skin", "Phones > Accessories", [], False),
        ("星河 X1 手机壳", None, [], False),
        ("Star Buds", "Headphones", [], False),
        ("Leather case for iPhone 15", None, [], False),
        ("Workbook laptop 16GB+512GB", None, ["SIM", "Front camera"], False),
    ],
)
def test_phones_are_detected(name, category, labels, expected):
    row = Row(name=name, category=category, specs=dict.fromkeys(labels, "Yes"))
    assert BUNDLE.detect(row) is (BUNDLE.all["phones"] if expected else None)


def test_an_operator_adds_a_vertical_without_python(tmp_path):
    verticals = load(tmp_path, washers=WASHERS)
    specs = {"Motor": "Direct Drive", "Weight": "70 g"}
    row = Row(name="浪花 8公斤", category="家电 > 洗衣机", specs=specs)
    assert typed_attributes(row, verticals) == ("washers", {"load_kg": 8, "motor": "Direct Drive"})
    assert verticals.detect(Row(name="Inlet", category="Washing machines > Hoses")) is None
    assert ["浪花", "Spray"] in verticals.brands
    assert "washer, washing machine" in verticals.synonyms
    assert "hose" in verticals.words["accessories"]
    assert verticals.attributes["load_kg"].format(8.5, "zh") == "8.5 kg"
    assert verticals.attributes["weight_g"].min == BUNDLE.attributes["weight_g"].min
    assert verticals.fingerprint != BUNDLE.fingerprint


def test_files_of_one_stem_extend_a_bundled_vertical(tmp_path):
    verticals = load(
        tmp_path,
        phones='facets = ["nfc"]\n[attributes.battery_mah]\nlabels = ["Batterie"]\nmax = 6000',
        phones_more="[attributes.battery_mah]\nmax = 7000",
    )

    def battery(label, text):
        row = Row(name="Star", category="Phones", specs={label: text})
        return typed_attributes(row, verticals)[1].get("battery_mah")

    assert verticals.all.keys() == BUNDLE.all.keys()
    assert verticals.all["phones"].facets == ["nfc"]
    assert battery("Batterie", "6500 mAh") == battery("电池容量", "6500mAh") == 6500
    assert battery("Batterie", "7500 mAh") is None


def test_a_missing_folder_leaves_the_bundled_verticals(tmp_path):
    assert load_verticals(tmp_path / "none").fingerprint == BUNDLE.fingerprint


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[words]\ncolors = ["teal"]', "words.colors.*Did you mean `colours`"),
        ('[attributes.os]\nkind = "txet"', "attributes.os.*`kind`.*Did you mean `text`"),
        ('facets = "nfc"', "`facets`.*list in brackets"),
        ("facet = []", "`facet`.*Did you mean `facets`"),
        ("[attributes.ram_gb]\nlables = []", "attributes.ram_gb.*Did you mean `labels`"),
        ('[attributes.ram_gb]\nmin = "low"', "attributes.ram_gb.*`min`"),
        ("[attributes.ram_gb]\nmin = 99", "attributes.ram_gb.*above `max`"),
        ("[attributes.ram]\nmax = 64", "attributes.ram.*spelling"),
        ('[attributes."Ram size"]\nlabels = ["x"]', "cannot be a key"),
        ('[attributes.ram_gb]\nignore = ["("]', "attributes.ram_gb.ignore.*not a pattern"),
        ('[attributes.os]\nforms = [{ pattern = "a", value = "{2}" }]', "attributes.os.forms"),
        ('facets = ["ram"]', "Did you mean `ram_gb`"),
        ("facets = [", "not valid TOML"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_key(tmp_path, text, message):
    with pytest.raises(UserError, match=message) as raised:
        load(tmp_path, phones=text)
    assert str(tmp_path / "phones.toml") in str(raised.value)


@pytest.mark.parametrize(
    ("key", "value", "lang", "shown"),
    [
        ("storage_gb", 512, "en", "512 GB"),
        ("storage_gb", [256, 1024], "zh", "256 GB / 1 TB"),
        ("ram_gb", 0.5, "en", "512 MB"),
        ("screen_in", 6.7, "zh", "6.7 英寸"),
        ("weight_g", 1350, "en", "1.35 kg"),
        ("battery_mah", 5000, "en", "5000 mAh"),
        ("nfc", True, "zh", "支持"),
        ("released", "2024-07", "en", "2024-07"),
    ],
)
def test_values_are_shown_with_their_units(key, value, lang, shown):
    assert BUNDLE.attributes[key].format(value, lang) == shown
