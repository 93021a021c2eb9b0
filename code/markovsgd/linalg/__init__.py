"""Sparse linear algebra of chains: adjacency, state reduction, stationary laws, Laplacians."""
