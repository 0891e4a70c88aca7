"""Analysis, query understanding, ranking, and the engines that hold the index."""
