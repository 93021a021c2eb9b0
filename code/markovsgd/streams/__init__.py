"""Dependent streams of continuous data, whose mixing is known."""
