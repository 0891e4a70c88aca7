"""The loops of a search, compiled by Numba.

They work on "blocks" of 64 rows, where a "mask" has a bit for each row, so one operation tests 64
products. Scores are integers, so equal products tie exactly, whichever way each was reached.
"""
