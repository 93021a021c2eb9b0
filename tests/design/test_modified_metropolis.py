import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linprog

import markovsgd as ms


def test_it_stays_put_as_seldom_as_the_printed_chains(g1, g2):
    for graph in (g1, g2):
        assert ms.modified_metropolis(graph).matrix.trace() == pytest.approx(0.5, abs=1e-14)


@pytest.mark.parametrize("seed", range(12))
def test_it_solves_the_linear_programme_and_lowers_no_move(seed):
    graph = nx.barabasi_albert_graph(10 + 25 * seed, 1 + seed % 3, seed=seed)
    before = ms.metropolis(graph).matrix.toarray()
    after = ms.modified_metropolis(graph).matrix.toarray()
    best = linprog(-np.ones(graph.size()), nx.incidence_matrix(graph), before.diagonal())
    assert after.trace() == pytest.approx(before.trace() + 2 * best.fun, abs=2e-9 * len(graph))
    assert (after >= before)[~np.eye(len(graph), dtype=bool)].all()


@pytest.mark.parametrize("graph", [nx.cycle_graph(6), nx.star_graph(5), nx.path_graph(2)])
def test_with_no_idle_neighbours_it_is_the_metropolis_walk(graph):
    assert abs(ms.modified_metropolis(graph).matrix - ms.metropolis(graph).matrix).max() < 1e-15


def test_a_large_graph_leaves_no_edge_with_two_idle_ends():
    graph = nx.barabasi_albert_graph(20_000, 3, seed=0)
    stay = ms.modified_metropolis(graph).matrix.diagonal()
    assert stay[np.array(graph.edges)].min(axis=1).max() < 2e-9
