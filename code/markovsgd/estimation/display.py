"""Estimates as text."""

from ..wording import effective_size, in_context

__all__ = ["effective_size", "in_context"]
