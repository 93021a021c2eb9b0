"""What every designed chain promises, whichever solver made it."""

import pickle

import networkx as nx
import numpy as np
import pytest

import markovsgd as ms
from markovsgd.design._edge_weights import Edges

DESIGNS = {
    "modified": ms.modified_metropolis,
    "structured": ms.fastest_mixing,
    "cvxpy": lambda graph: ms.fastest_mixing(graph, solver="cvxpy"),
    "efficient": lambda graph: ms.most_efficient(graph, np.arange(15) ** 2 % 7),
}
GRAPH = nx.florentine_families_graph()


@pytest.fixture(params=DESIGNS.values(), ids=DESIGNS)
def design(request):
    return request.param


def test_it_is_a_symmetric_stochastic_matrix_on_the_edges(design):
    chain = design(GRAPH)
    P = chain.matrix.toarray()
    assert chain.labels == list(GRAPH)
    assert (P == P.T).all() and P.min() >= 0 and chain.matrix.data.min() > 0
    assert np.abs(P.sum(axis=1) - 1).max() < 2e-13
    assert not P[nx.to_numpy_array(GRAPH) + np.eye(15) == 0].any()


def test_a_sparse_matrix_gives_the_same_chain(design):
    assert (design(nx.to_scipy_sparse_array(GRAPH)).matrix != design(GRAPH).matrix).nnz == 0


def test_it_survives_pickling_and_walks_by_its_matrix(design):
    chain = pickle.loads(pickle.dumps(design(GRAPH)))
    runs = 100_000
    first, second = ms.sample(chain, 2, runs=runs).T
    counts = np.bincount(15 * first + second, minlength=225)
    expected = runs * chain.matrix.toarray().ravel() / 15
    assert (np.abs(counts - expected) <= 4.5 * np.sqrt(expected)).all()


def test_a_disconnected_graph_is_refused(design):
    with pytest.raises(ValueError, match="not connected"):
        design(nx.disjoint_union(nx.path_graph(7), nx.path_graph(8)))


def test_infeasible_weights_are_pulled_back():
    edges = Edges(nx.to_scipy_sparse_array(GRAPH))
    least = edges.metropolis() / 10
    weights = edges.feasible(np.random.default_rng(0).normal(size=edges.m), least)
    assert (weights >= least).all()
    assert edges.load(weights).max() == pytest.approx(1, abs=1e-15)
    assert edges.feasible(weights, least) == pytest.approx(weights, abs=1e-15)
