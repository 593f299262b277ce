"""The metrics: rank tables, test sets, subsets, intervals and comparisons."""
