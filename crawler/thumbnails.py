"""Turns a shop's picture into the small WebP that the site shows."""

import warnings
from io import BytesIO

from PIL import Image, ImageOps

from catalog.errors import UserError

LONGEST_SIDE = 480
MOST_PIXELS = 40_000_000
# Pillow's other decoders are little used on the web, and some of them start programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF", "BMP")


def thumbnail(body: bytes, url: str) -> bytes:
    try:
        with warnings.catch_warnings(action="ignore"):
            return _shrunk(Image.open(BytesIO(body), formats=_FORMATS))
    except Image.DecompressionBombError as error:
        raise UserError(f"{url} has more than {MOST_PIXELS:,} pixels") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise UserError(f"{url} is not a picture that can be read") from error


def _shrunk(picture: Image.Image) -> bytes:
    if picture.width * picture.height > MOST_PIXELS:
        raise Image.DecompressionBombError
    picture.draft("RGB", (LONGEST_SIDE, LONGEST_SIDE))
    picture = ImageOps.exif_transpose(picture)
    picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    output = BytesIO()
    picture.save(output, "WEBP", quality=80, method=2)
    return output.getvalue()
