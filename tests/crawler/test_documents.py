import io
import zipfile

import docx
import pytest
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from catalog.errors import UserError
from crawler.extract import documents
from crawler.extract.documents import document_text

URL = "https://shop.example/manual"


def saved(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def names(**entries):
    return DictionaryObject(
        {
            NameObject(f"/{k}"): NameObject(v) if isinstance(v, str) else v
            for k, v in entries.items()
        }
    )


def pdf(*texts, password=None):
    writer = PdfWriter()
    font = names(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica")
    for text in texts:
        page = writer.add_blank_page(200, 200)
        page[NameObject("/Resources")] = names(Font=names(F1=font))
        content = DecodedStreamObject()
        content.set_data(f"BT /F1 12 Tf 10 100 Td ({text}) Tj ET".encode())
        page.replace_contents(content)
    if password:
        writer.encrypt(password)
    return saved(writer.write)


def test_a_pdf_is_read_up_to_the_page_limit():
    lines = document_text(pdf(*(f"Step {n}" for n in range(documents.MAX_PAGES + 5))), URL)
    assert lines.split("\n") == [f"Step {n}" for n in range(documents.MAX_PAGES)]


def test_a_word_file_is_read_in_order_with_its_tables():
    file = docx.Document()
    file.add_paragraph("使用说明")
    label, value = file.add_table(1, 2).rows[0].cells
    label.text, value.text = "防水等级", "IP68"
    file.add_paragraph("word " * documents.MAX_CHARACTERS)
    text = document_text(saved(file.save), URL)
    assert text.startswith("使用说明\n防水等级 IP68\nword")
    assert len(text) == documents.MAX_CHARACTERS


def test_a_file_that_unpacks_too_far_is_refused(monkeypatch):
    monkeypatch.setattr(documents, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(UserError, match="unpacks to more"):
        document_text(saved(docx.Document().save), URL)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda: pdf("Secret", password="key"), "needs a password"),
        (lambda: pdf("Cut")[:150], "damaged"),
        (lambda: saved(lambda file: zipfile.ZipFile(file, "w").close()), "damaged"),
        (lambda: b"\xd0\xcf\x11\xe0rest", "old .doc"),
        (lambda: b"<html>Not found</html>", "neither"),
        (lambda: b"%PDF-" + bytes(documents.MAX_BYTES), "larger than"),
    ],
)
def test_an_unreadable_file_is_refused_with_the_cause(body, message):
    with pytest.raises(UserError, match=f"{URL}: .*{message}"):
        document_text(body(), URL)


def test_a_missing_library_names_what_to_install(monkeypatch):
    monkeypatch.setattr(documents, "find_spec", lambda name: None)
    with pytest.raises(UserError, match=r"specseek\[documents\]"):
        document_text(b"%PDF-", URL)
