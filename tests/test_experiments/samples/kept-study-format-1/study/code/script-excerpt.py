def doubled(items):
    return 2 * sum(items)
