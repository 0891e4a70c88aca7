"""Product pictures, drawn from a few shapes on a 100 by 100 grid."""

import io
from functools import cache
from typing import NamedTuple

from PIL import Image, ImageColor, ImageDraw, ImageFilter, ImageOps

SIDE = 400
_OVERSAMPLING = 2  # Pillow does not smooth the edges of shapes
_UNIT = SIDE * _OVERSAMPLING / 100

Box = tuple[float, float, float, float]

# The body, and the two ends of the wallpaper that goes with it.
_COLOURS = {
    "black": ("#3d4048", "#0f172a", "#7c3aed"),
    "white": ("#eceef1", "#38bdf8", "#f0abfc"),
    "silver": ("#c5cad3", "#1e3a8a", "#67e8f9"),
    "gold": ("#dcc4a0", "#7c2d12", "#fcd34d"),
    "blue": ("#7f9ce0", "#312e81", "#38bdf8"),
    "green": ("#7fae9b", "#064e3b", "#a3e635"),
    "purple": ("#ab9ad2", "#4c1d95", "#f9a8d4"),
    "pink": ("#f0b3c8", "#be185d", "#fed7aa"),
    "orange": ("#f09a62", "#9f1239", "#fbbf24"),
}
# On a back 36 wide: the camera island with its corner radius, and each lens as x, y and radius.
_CAMERAS: dict[str, tuple[Box | None, float, list[tuple[float, float, float]]]] = {
    "square": ((2, 2, 21, 21), 4.5, [(7.2, 7, 3.6), (7.2, 16, 3.6), (15.6, 11.5, 3.6)]),
    "pill": ((2.5, 2.5, 12.5, 22), 5, [(7.5, 7.5, 3.7), (7.5, 17, 3.7)]),
    "column": (None, 0, [(7, 7.5, 3.5), (7, 16, 3.5), (7, 24.5, 3.5)]),
    "bar": ((2, 7, 34, 18), 5.5, [(8, 12.5, 3.4), (16.5, 12.5, 3.4)]),
    "disc": (
        (5, 4, 29, 28),
        12,
        [(12.5, 11.5, 3), (21.5, 11.5, 3), (12.5, 20.5, 3), (21.5, 20.5, 3)],
    ),
}


class Look(NamedTuple):
    kind: str
    colour: str
    cameras: str = "none"

    @property
    def file(self) -> str:
        return "-".join(self) + ".jpg"


class _Sketch:
    def __init__(self, look: Look) -> None:
        self._look = look
        self._body, *self._wallpaper = _COLOURS[look.colour]
        self.image = Image.new("RGB", (SIDE * _OVERSAMPLING,) * 2, "white")
        self._draw = ImageDraw.Draw(self.image, "RGBA")

    def phone(self) -> None:
        self._back(17, 10)
        self._front(47, 14)

    def case(self) -> None:
        self._back(32, 12)
        self._draw.ellipse(_scaled((40, 46, 60, 66)), outline=self._tone(0.5), width=7)
        self._slab((49.5, 68, 50.5, 73), 0.5, self._tone(0.5), self._tone(0.5))

    def glass(self) -> None:
        self._front(24, 13)
        self._draw.rounded_rectangle(
            _scaled((41, 9, 76, 84)), 5 * _UNIT, "#dbeafe99", outline="#334155", width=5
        )
        self._draw.polygon(_scaled((42, 52, 75, 20, 75, 33, 42, 65)), "#ffffff77")

    def earbuds(self) -> None:
        for centre, inward in ((39, 1), (61, -1)):
            stem = centre - 4 * inward
            self._slab((stem - 2.6, 20, stem + 2.6, 44), 2.6, self._tone(0.2), self._tone(-0.2))
            self._dot(centre + 6 * inward, 23, 3.4, self._tone(-0.35))
            self._slab((centre - 7, 14, centre + 7, 28), 7, self._tone(0.35), self._tone(-0.15))
            self._dot(centre - 2 * inward, 20, 1.3, "#1f2937")
        self._solid((22, 48, 78, 86), 15)
        self._draw.line(_scaled((22.5, 60, 77.5, 60)), self._tone(-0.35), 4)
        self._dot(50, 69, 1.1, "#34d399")

    def charger(self) -> None:
        for left in (39, 57):
            self._slab((left, 15, left + 4, 34), 1.2, "#e5e7eb", "#8b93a1")
        self._solid((27, 31, 73, 85), 8)
        self._draw.polygon(_scaled((53, 41, 44, 55, 49, 55, 47, 65, 56, 51, 51, 51)), "#f59e0b")
        self._slab((43, 72, 57, 76.5), 2.2, "#111827", "#374151")

    def bank(self) -> None:
        self._solid((29, 12, 71, 87), 7)
        self._slab((35, 19, 65, 33), 3, "#111827", "#1f2937")
        for left in (38.5, 44.5, 50.5, 56.5):
            self._slab((left, 23, left + 5, 29), 1, "#6ee7b7", "#10b981")
        self._slab((44, 77, 56, 80.5), 1.7, "#111827", "#374151")

    def _back(self, left: float, top: float) -> None:
        self._solid((left, top, left + 36, top + 76), 5.5)
        island, radius, lenses = _CAMERAS[self._look.cameras]
        if island:
            box = (left + island[0], top + island[1], left + island[2], top + island[3])
            is_dark = self._look.cameras in ("disc", "bar")
            shades = (-0.6, -0.85) if is_dark else (0.05, -0.2)
            self._slab(box, radius, *map(self._tone, shades))
        for x, y, size in lenses:
            for share, colour in ((1, self._tone(-0.3)), (0.84, "#0b0d12"), (0.42, "#23305e")):
                self._dot(left + x, top + y, size * share, colour)
            self._dot(left + x - size / 5, top + y - size / 5, size / 7, "#ffffffbb")

    def _front(self, left: float, top: float) -> None:
        self._solid((left, top, left + 36, top + 76), 5.5)
        self._slab((left + 0.6, top + 0.6, left + 35.4, top + 75.4), 5, "#0b0d12", "#0b0d12")
        screen = _scaled((left + 1.6, top + 1.6, left + 34.4, top + 74.4))
        wallpaper = _gradient(screen, *self._wallpaper)
        glow = ImageDraw.Draw(wallpaper, "RGBA")
        for x, y, size in ((30, 62, 30), (2, 72, 26), (34, 6, 15)):
            glow.ellipse(_scaled((x - size, y - size, x + size, y + size)), "#ffffff26")
        self._paste(wallpaper, screen, 4)
        self._dot(left + 18, top + 5, 1.1, "#0b0d12")
        self._slab((left + 12, top + 71.4, left + 24, top + 72.1), 0.3, "#ffffff", "#ffffff")

    def _solid(self, box: Box, radius: float) -> None:
        """A body in the product's colour, with a rim and a soft shadow."""
        shadow = Image.new("L", (100, 100))
        below = (box[0], box[1] + 2, box[2] - 1, box[3] + 1)
        ImageDraw.Draw(shadow).rounded_rectangle(below, radius, 70)
        shadow = shadow.filter(ImageFilter.GaussianBlur(2))
        self.image.paste("#1e293b", mask=shadow.resize(self.image.size, Image.Resampling.BILINEAR))
        self._slab(box, radius, self._tone(0.25), self._tone(-0.12))
        self._draw.rounded_rectangle(
            _scaled(box), radius * _UNIT, outline=self._tone(-0.25), width=3
        )

    def _slab(self, box: Box, radius: float, top: str, bottom: str) -> None:
        self._paste(_gradient(_scaled(box), top, bottom), _scaled(box), radius)

    def _paste(self, fill: Image.Image, pixels: list[int], radius: float) -> None:
        mask = Image.new("L", fill.size)
        ImageDraw.Draw(mask).rounded_rectangle((0, 0, *fill.size), radius * _UNIT, 255)
        self.image.paste(fill, (pixels[0], pixels[1]), mask)

    def _dot(self, x: float, y: float, radius: float, colour: str) -> None:
        self._draw.ellipse(_scaled((x - radius, y - radius, x + radius, y + radius)), colour)

    def _tone(self, lightening: float) -> str:
        goal = 255 if lightening > 0 else 0
        channels = (
            part + (goal - part) * abs(lightening) for part in ImageColor.getrgb(self._body)
        )
        return "#" + "".join(f"{round(channel):02x}" for channel in channels)


@cache
def picture(look: Look) -> bytes:
    sketch = _Sketch(look)
    getattr(sketch, look.kind)()
    jpeg = io.BytesIO()
    sketch.image.reduce(_OVERSAMPLING).save(jpeg, "JPEG", quality=92)
    return jpeg.getvalue()


def _scaled(coordinates: tuple[float, ...]) -> list[int]:
    return [round(each * _UNIT) for each in coordinates]


def _gradient(pixels: list[int], top: str, bottom: str) -> Image.Image:
    ramp = Image.linear_gradient("L").resize((1, pixels[3] - pixels[1]))
    return ImageOps.colorize(ramp, top, bottom).resize((pixels[2] - pixels[0], ramp.height), 0)
