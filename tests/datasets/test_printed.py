import networkx as nx
import numpy as np
import pytest

import markovsgd as ms
from markovsgd import datasets

CHAINS = ["metropolis", "modified_metropolis", "fastest_mixing"]


def test_printed_graphs_have_the_papers_nodes_in_order(g1, g2):
    for name, graph in ("G1", g1), ("G2", g2):
        assert nx.utils.graphs_equal(datasets.printed_graph(name), graph)
        assert list(datasets.printed_graph(name)) == list(graph)


@pytest.mark.parametrize("chain", CHAINS)
@pytest.mark.parametrize("name", ["G1", "G2"])
def test_printed_chains_are_symmetric_walks_on_their_graph(name, chain):
    graph, walk = datasets.printed_graph(name), datasets.printed_chain(name, chain)
    P = walk.matrix.toarray()
    assert (walk.name, list(walk.labels)) == (chain, list(graph))
    np.testing.assert_allclose(P, P.T, atol=1e-15)
    assert np.array_equal(P - np.diag(P.diagonal()) > 0, nx.to_numpy_array(graph) > 0)


@pytest.mark.parametrize("name", ["G1", "G2"])
def test_printed_metropolis_walk_is_the_computed_one(name):
    computed = ms.metropolis(datasets.printed_graph(name)).matrix.toarray()
    printed = datasets.printed_chain(name, "metropolis").matrix.toarray()
    np.testing.assert_allclose(printed, computed, atol=1e-15)


def test_rounded_chains_have_their_reference_spectra(reference):
    def slem(chain):
        P = datasets.printed_chain("G1", chain).matrix.toarray()
        return np.sort(np.abs(np.linalg.eigvalsh(P)))[-2]

    assert slem("modified_metropolis") == reference("A.slem.g1.modified")
    assert slem("fastest_mixing") == reference("A.slem.g1.fmmc-printed")


def test_unknown_names_list_the_choices():
    with pytest.raises(ValueError, match="G1, G2"):
        datasets.printed_graph("G3")
    with pytest.raises(ValueError, match="modified_metropolis"):
        datasets.printed_chain("G1", "simple_walk")
    with pytest.raises(ValueError, match="dolphins, as733"):
        datasets.load("karate")
