"""The colours that follow from the site's one colour."""

import colorsys

Rgb = tuple[float, float, float]

# The surfaces of `site.css` on which coloured text has the least contrast.
LIGHT_SURFACE = "#e9edf2"
DARK_SURFACE = "#2a313b"
LEAST_CONTRAST = 4.9  # WCAG asks for 4.5; the rest is room for tinted backgrounds
_STEPS = 100


def theme_css(colour: str) -> str:
    light, dark = readable(colour, LIGHT_SURFACE), readable(colour, DARK_SURFACE)
    return (
        f":root{{--brand:{light};--accent:{light}}}"
        f"@media (prefers-color-scheme:dark){{:root{{--accent:{dark}}}}}"
    )


def readable(colour: str, surface: str) -> str:
    """The nearest shade of `colour` in which text can be read on `surface`."""
    hue, lightness, saturation = colorsys.rgb_to_hls(*_rgb(colour))
    goal = 0.0 if contrast(surface, "#000000") > contrast(surface, "#ffffff") else 1.0
    shades = (
        _hex(colorsys.hls_to_rgb(hue, lightness + (goal - lightness) * step / _STEPS, saturation))
        for step in range(_STEPS + 1)
    )
    return next(shade for shade in shades if contrast(shade, surface) >= LEAST_CONTRAST)


def contrast(one: str, other: str) -> float:
    darker, lighter = sorted((_luminance(one), _luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(colour: str) -> float:
    linear = [v / 12.92 if v <= 0.04045 else ((v + 0.055) / 1.055) ** 2.4 for v in _rgb(colour)]
    return float(0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2])


def _rgb(colour: str) -> Rgb:
    red, green, blue = bytes.fromhex(colour[1:])
    return red / 255, green / 255, blue / 255


def _hex(colour: Rgb) -> str:
    return "#" + bytes(round(part * 255) for part in colour).hex()
