"""Settings of the second engine: the `[opensearch]` table."""

from typing import Annotated

from msgspec import Meta

from catalog.settings.section import Section


class OpenSearchSettings(Section, frozen=True):
    url: Annotated[
        str,
        Meta(
            description="The address of a node, or of several with commas between. Empty means"
            " the built-in index in the data folder."
        ),
    ] = ""
    index: Annotated[
        str,
        Meta(
            pattern="^[a-z0-9][a-z0-9_-]{0,99}$",
            description="The alias that searches use. Every index of ours starts with it.",
        ),
    ] = "specseek"
    shards: Annotated[
        int, Meta(ge=1, le=1024, description="Primary shards, from the next `reindex` on.")
    ] = 1
    replicas: Annotated[
        int, Meta(ge=0, description="Further copies of each shard, as far as there are nodes.")
    ] = 1
    username: Annotated[str, Meta(description="For HTTP basic authentication.")] = ""
    password: Annotated[str, Meta(description="For HTTP basic authentication.")] = ""
    ca_file: Annotated[
        str, Meta(description="A PEM file of the authorities to trust, instead of the usual ones.")
    ] = ""
    certificate_file: Annotated[
        str, Meta(description="A PEM file with a client certificate and its key.")
    ] = ""
    timeout_seconds: Annotated[
        float, Meta(gt=0, description="How long a search waits for a node.")
    ] = 10
