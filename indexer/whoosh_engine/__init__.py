"""Whoosh, with a codec that keeps each segment as memory-mapped arrays.

A "row" is a product's place in one segment, and an "ordinal" is a term's place in one segment's
dictionary. An array of rows is always int32, rising and distinct, unless its comment says not.
"""

import warnings

# Python warns of Whoosh's old string escapes whenever it compiles these modules.
with warnings.catch_warnings(action="ignore"):
    import whoosh.codec.base
    import whoosh.filedb.filestore
    import whoosh.index
    import whoosh.reading  # noqa: F401
