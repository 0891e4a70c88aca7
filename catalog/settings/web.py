"""Settings of the public site and its API: the `[web]` table."""

from typing import Annotated, Literal

from msgspec import Meta

from catalog.settings.section import Section

Origin = Annotated[str, Meta(pattern=r"^(\*|https?://[A-Za-z0-9.:\[\]-]+)\Z")]


class WebSettings(Section, frozen=True):
    name: Annotated[str, Meta(min_length=1, max_length=60, description="The site's name.")] = (
        "specseek"
    )
    colour: Annotated[
        str,
        Meta(
            pattern=r"^#[0-9a-fA-F]{6}\Z",
            description="The site's colour, as `#rrggbb`. It is darkened or lightened as far as"
            " text needs to stay readable.",
        ),
    ] = "#0b63ce"
    language: Annotated[
        Literal["en", "zh"],
        Meta(description="The language for a browser that asks for neither `en` nor `zh`."),
    ] = "en"
    public_url: Annotated[
        str,
        Meta(
            pattern=r"^(https?://[A-Za-z0-9.:\[\]-]+/?)?\Z",
            description="The site's address in canonical links and the sitemap, such as"
            " `https://prices.example`. Empty means the address that each request came to.",
        ),
    ] = ""
    cors_origins: Annotated[
        tuple[Origin, ...],
        Meta(description="Origins whose pages may read the API, or `*` for all."),
    ] = ()
    trusted_proxies: Annotated[
        tuple[str, ...],
        Meta(
            description="Addresses or networks of your reverse proxies, such as `127.0.0.1`. Only"
            " their `X-Forwarded-For` and `X-Forwarded-Proto` are believed."
        ),
    ] = ()
    cache: Annotated[
        bool, Meta(description="Remember the results of recent searches until the index changes.")
    ] = True
    cache_size: Annotated[
        int, Meta(ge=1, description="How many searches each worker process remembers.")
    ] = 2000
