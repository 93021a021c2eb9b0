import networkx as nx
import numpy as np
import pytest

import markovsgd as ms
from markovsgd.design import _mixing_solver
from markovsgd.design._edge_weights import Edges
from markovsgd.design.fastest_mixing import lower_bound


def slem(chain):
    return np.abs(np.linalg.eigvalsh(chain.matrix.toarray() - 1 / len(chain.labels))).max()


@pytest.mark.parametrize("solver", ["structured", "cvxpy"])
def test_reference_optima(solver, reference, g1, g2):
    def optimum(graph):
        return slem(ms.fastest_mixing(graph, solver=solver, tolerance=2e-7))

    assert optimum(g1) == reference("A.slem.g1.fmmc")
    assert optimum(g2) == reference("A.slem.g2.fmmc")
    assert optimum(nx.path_graph(10)) == reference("A.slem.path10.fmmc")
    assert optimum(nx.cycle_graph(9)) == reference("A.slem.cycle9.fmmc")


def test_edge_weights_are_ignored(reference):
    chain = ms.fastest_mixing(nx.karate_club_graph(), tolerance=1e-8)
    assert slem(chain) == reference("A.slem.karate.fmmc")


@pytest.mark.parametrize("tolerance", [1e-2, 1e-6, 1e-9])
@pytest.mark.parametrize(
    ("graph", "least"),
    [
        (nx.path_graph(2), 0),
        (nx.complete_graph(200), 0),
        (nx.path_graph(40), np.cos(np.pi / 40)),
        (nx.star_graph(20), 1 - 1 / 20),
        (nx.hypercube_graph(4), 3 / 5),
        (nx.cycle_graph(4), 1 / 3),
    ],
)
def test_the_gap_brackets_known_optima(graph, least, tolerance):
    chain = ms.fastest_mixing(graph, tolerance=tolerance)
    assert 0 <= chain.gap <= tolerance
    assert -1e-13 <= slem(chain) - least <= chain.gap + 1e-13


@pytest.mark.parametrize("seed", range(5))
def test_the_solvers_agree_within_their_gaps(seed):
    graph = nx.connected_watts_strogatz_graph(9 + seed, 4, 0.5, seed=seed)
    ours, theirs = ms.fastest_mixing(graph), ms.fastest_mixing(graph, solver="cvxpy")
    assert -theirs.gap <= slem(ours) - slem(theirs) <= ours.gap


def test_no_multipliers_give_a_bound_above_the_optimum():
    edges = Edges(nx.to_scipy_sparse_array(nx.path_graph(6)))
    rng = np.random.default_rng(0)
    bounds = []
    for candidate in _mixing_solver.candidates(edges):
        for size in (0, 1e-4, 1e-2, 1):
            noise = size * rng.normal(size=(7, 6))
            Y = candidate.spectral_prices + noise[1:] + noise[1:].T + size
            bounds.append(lower_bound(edges, Y, candidate.node_prices - np.abs(noise[0])))
    assert max(bounds) == pytest.approx(np.cos(np.pi / 6), abs=1e-12)


def test_400_nodes():
    chain = ms.fastest_mixing(nx.grid_2d_graph(20, 20))
    assert chain.gap <= 1e-6
    assert slem(chain) < slem(ms.metropolis(nx.grid_2d_graph(20, 20)))


def test_an_unfinished_run_is_never_returned(g1, monkeypatch):
    monkeypatch.setattr(_mixing_solver, "MOST_ITERATIONS", 4)
    with pytest.raises(ValueError, match="duality gap"):
        ms.fastest_mixing(g1)


@pytest.mark.parametrize("solver", ["structured", "cvxpy"])
def test_a_tolerance_below_rounding_raises(g1, solver):
    with pytest.raises(ValueError, match="larger tolerance"):
        ms.fastest_mixing(g1, solver=solver, tolerance=1e-17)


@pytest.mark.parametrize(
    ("nodes", "options", "message"),
    [
        (4, {"solver": "mosek"}, "'structured' or 'cvxpy'"),
        (4, {"tolerance": 0}, "between 0 and 1"),
        (4, {"tolerance": float("nan")}, "tolerance"),
        (2001, {}, "at most 2,000 nodes"),
        (121, {"solver": "cvxpy"}, "the default solver"),
    ],
)
def test_bad_arguments(nodes, options, message):
    with pytest.raises(ValueError, match=message):
        ms.fastest_mixing(nx.path_graph(nodes), **options)
