"""What compiled loops are made of: the jit, packs of four floats, and random numbers."""
