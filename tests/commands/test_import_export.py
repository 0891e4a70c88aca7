import json

from catalog import pending


def test_a_feed_goes_in_from_a_pipe_and_out_to_a_file(specseek, home, tmp_path):
    feed = "商品名称;价格\n水壶;19,90\n;5\n茶杯;1.200\n"
    report = specseek("import", "-", "--source", "shop", "--currency", "eur", input=feed).stderr
    assert "line 3: no name" in report and "Imported 2 rows: 2 added" in report
    assert pending.count(home.database.held()) == 0
    products = [json.loads(line) for line in specseek("export").stdout.splitlines()]
    offers = [(o["source"], o["price"], o["currency"]) for p in products for o in p["offers"]]
    assert offers == [("shop", 19.9, "EUR"), ("shop", 1200, "EUR")]

    specseek("export", "-o", tmp_path / "all.csv.gz")
    preview = specseek("import", tmp_path / "all.csv.gz", "--dry-run")
    assert json.loads(preview.stdout.splitlines()[0])["name"] == "水壶"
    assert "0 added" in preview.stderr


def test_a_feed_with_nothing_to_import_fails(specseek):
    assert "no header" in specseek("import", "-", "--source", "a", input="x,y\n", status=1).stderr


def test_a_price_column_that_was_not_recognised_is_pointed_out(specseek):
    report = specseek("import", "-", "--source", "a", input="name,damage\nPan,5\n").stderr
    assert "No row has a price" in report


def test_a_backup_goes_into_a_new_folder_and_never_over_another_file(specseek, tmp_path):
    specseek("backup", f"{tmp_path}/nightly/")
    [backup] = (tmp_path / "nightly").iterdir()
    specseek("backup", backup)
    (notes := tmp_path / "notes.csv").write_text("mine")
    assert "no backup" in specseek("backup", notes, status=1).stderr
    assert notes.read_text() == "mine"


def test_a_currency_setting_must_be_a_code(specseek, monkeypatch):
    monkeypatch.setenv("SPECSEEK_CURRENCY", "RMB")
    assert "Write CNY" in specseek("export", status=1).stderr
