"""The web site: staged pages, generated sections and the Sphinx build."""
