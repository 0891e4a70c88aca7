"""One module for each subcommand, named after it and exporting `command`.

`specseek --help` imports them all, so each imports what it needs inside its function.
"""
