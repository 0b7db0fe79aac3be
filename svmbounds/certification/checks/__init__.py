"""Whether rows are what the intervals take them for: independent, and like the training rows."""
