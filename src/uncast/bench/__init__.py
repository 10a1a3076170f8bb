"""Score methods on datasets, cross-validate recipes, and report."""
