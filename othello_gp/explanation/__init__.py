"""A tree explained as a sum: its terms in words, their weights, squares and worth in games."""
