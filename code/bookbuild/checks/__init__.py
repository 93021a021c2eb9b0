"""Checks of the sources, of the built site and of its downloads."""
