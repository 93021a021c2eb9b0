"""Chains that are optimised for a graph."""
