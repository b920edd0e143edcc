"""A file per view."""
