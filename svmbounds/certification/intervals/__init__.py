"""One path from any measure to its interval, on folds or a test set, alone or as a difference."""
