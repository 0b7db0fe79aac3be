"""Further questions about a model, each a thin layer over the intervals."""
