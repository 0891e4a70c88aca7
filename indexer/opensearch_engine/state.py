"""What an index says of itself. It is a document in that index, so an alias swaps both at once."""

import msgspec

NUMBER = "n:"
LABEL = "l:"


class State(msgspec.Struct, frozen=True):
    signature: str
    routes: list[str]  # a routing value that leads to each shard
    size: int
    columns: dict[str, int]  # how many products have each; a name starts with NUMBER or LABEL
    # Set during an update. One that is cut short leaves it set, and the next one counts afresh.
    is_changing: bool = False

    def columns_of(self, kind: str) -> dict[str, int]:
        return {
            name.removeprefix(kind): products
            for name, products in self.columns.items()
            if name.startswith(kind)
        }
