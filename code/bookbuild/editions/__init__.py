"""The other editions: notebooks, handouts and the PDF."""
