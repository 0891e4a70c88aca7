"""The loops of a search, compiled by Numba. They take and return only arrays and numbers.

With NumPy, the hundreds of small calls in one search cost more than the work that they did.
Scores here are integers, so equal products tie exactly, whichever way each was reached.
"""
