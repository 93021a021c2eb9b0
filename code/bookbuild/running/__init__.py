"""Running chapters through papermill, and keeping what they record."""
