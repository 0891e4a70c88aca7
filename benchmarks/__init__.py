"""Benchmarks. Each module runs as `python -m benchmarks.NAME`, and takes its data as arguments."""
