from decimal import Decimal

from catalog.rows import Row


def as_row(offer):
    """An offer's details as the row that would have stored them."""
    fields = {name: getattr(offer, name) for name in Row.__struct_fields__}
    for name in ("price", "list_price"):
        fields[name] = None if fields[name] is None else Decimal(str(fields[name]))
    return Row(**fields)
