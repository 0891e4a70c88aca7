"""The command line and the scheduler, which build the parts and wire them together."""
