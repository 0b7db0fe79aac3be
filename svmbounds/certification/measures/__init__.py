"""What each measure is, and how precisely given answers fix it. Nothing here trains a model."""
