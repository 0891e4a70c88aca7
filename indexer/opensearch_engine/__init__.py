"""The second engine: the same plans over the same analysed terms, on an OpenSearch cluster.

`layout` says how a product is held and `documents` makes one. `queries` compiles a plan's nodes,
`search` answers the whole plan, and `dictionary` answers questions about terms. `engine` writes,
under the `lease`. Every request goes through `cluster`.
"""
