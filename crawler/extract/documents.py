"""The text of datasheets and manuals, so that it can be searched with their product."""

import io
import logging
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from importlib.util import find_spec

from catalog.errors import UserError
from catalog.text import tidy

MAX_BYTES = 20_000_000
MAX_UNPACKED_BYTES = 100_000_000
MAX_PAGES = 200
MAX_CHARACTERS = 200_000
_OLD_WORD = b"\xd0\xcf\x11\xe0"


def require_readers() -> None:
    if not (find_spec("pypdf") and find_spec("docx")):
        raise UserError(
            "Reading PDF and Word files needs two more libraries. "
            "Install them with: pip install 'specseek[documents]'"
        )


def document_text(body: bytes, url: str) -> str:
    """The text of a PDF or .docx file, up to the limits. `UserError` says why there is none."""
    require_readers()
    if len(body) > MAX_BYTES:
        raise UserError(f"{url}: larger than {MAX_BYTES // 1_000_000} MB, so it is not read.")
    if body.startswith(b"PK"):
        parts = _word_parts(body, url)
    elif b"%PDF-" in body[:1024]:
        parts = _pdf_parts(body, url)
    elif body.startswith(_OLD_WORD):
        raise UserError(f"{url}: the old .doc format cannot be read, only PDF and .docx.")
    else:
        raise UserError(f"{url}: neither a PDF nor a .docx file.")
    try:
        with warnings.catch_warnings(action="ignore"):
            return _first_characters(parts)
    except UserError:
        raise
    # Both libraries let errors of every kind escape from a damaged file.
    except Exception as error:
        raise UserError(f"{url}: the file is damaged and cannot be read ({error}).") from error


def _first_characters(parts: Iterable[str]) -> str:
    kept, length = [], 0
    for part in filter(None, map(tidy, parts)):
        kept.append(part)
        length += len(part) + 1
        if length >= MAX_CHARACTERS:
            break
    # Broken font tables yield lone surrogates and NULs, which no database stores.
    text = "\n".join(kept)[:MAX_CHARACTERS].replace("\0", "")
    return text.encode(errors="ignore").decode()


def _pdf_parts(body: bytes, url: str) -> Iterator[str]:
    from pypdf import PdfReader

    # It logs every oddity that it recovers from, and most real files have some.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    reader = PdfReader(io.BytesIO(body))
    if reader.is_encrypted and not reader.decrypt(""):
        raise UserError(f"{url}: the PDF needs a password.")
    for page in reader.pages[:MAX_PAGES]:
        yield page.extract_text()


def _word_parts(body: bytes, url: str) -> Iterator[str]:
    from docx import Document
    from docx.table import Table

    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise UserError(f"{url}: unpacks to more than {MAX_UNPACKED_BYTES // 1_000_000} MB.")
    for block in Document(io.BytesIO(body)).iter_inner_content():
        if isinstance(block, Table):
            # A merged cell is listed once for each column that it spans.
            yield from (" ".join(dict.fromkeys(c.text for c in row.cells)) for row in block.rows)
        else:
            yield block.text
