import networkx as nx
import numpy as np
import pytest
from scipy.optimize import minimize

import markovsgd as ms
from markovsgd.design import most_efficient as _most_efficient

KARATE = nx.karate_club_graph()
DEGREE = np.array([degree for _, degree in KARATE.degree], dtype=float)


def variance(P, f):
    """tr Σ from the fundamental matrix."""
    n, c = len(P), f - f.mean(axis=0)
    return np.vdot(c, 2 * np.linalg.solve(np.eye(n) - P + 1 / n, c) - c) / n


def least(graph, f, **options):
    return variance(ms.most_efficient(graph, f, **options).matrix.toarray(), f)


def test_reference_infima(reference, g1, g2):
    def infimum(graph):
        return least(graph, np.array([d for _, d in graph.degree]), floor=1e-7)

    assert infimum(g1) == reference("A.av.g1.least.degree")
    assert infimum(g2) == reference("A.av.g2.least.degree")
    assert infimum(KARATE) == reference("A.av.karate.least.degree")


@pytest.mark.parametrize("columns", [1, 3, 20])
def test_it_matches_a_direct_search(g1, columns):
    f = np.random.default_rng(columns).normal(size=(8, columns))
    B = nx.incidence_matrix(g1, oriented=True).toarray()
    base = np.array([1 / max(g1.degree[i], g1.degree[j]) for i, j in g1.edges])
    search = minimize(
        lambda w: variance(np.eye(8) - B * w @ B.T, f),
        base,
        bounds=[(0.2 * w, 1) for w in base],
        constraints={"type": "ineq", "fun": lambda w: 1 - np.abs(B) @ w},
        tol=1e-11,
    )
    assert least(g1, f, floor=0.2) == pytest.approx(search.fun, rel=1e-6)


@pytest.mark.parametrize(("scale", "offset"), [(1e-300, 0), (-1e307, 0), (1, 1e15), (1e-6, -7)])
def test_scale_and_offset_do_not_matter(scale, offset):
    chain = ms.most_efficient(KARATE, scale * DEGREE + offset)
    assert variance(chain.matrix.toarray(), DEGREE) == pytest.approx(least(KARATE, DEGREE))


def test_values_join_by_label(paw):
    by_label = ms.most_efficient(paw, {"d": 5, "c": 0, "b": 2, "a": -1})
    assert (by_label.matrix != ms.most_efficient(paw, [-1, 2, 0, 5]).matrix).nnz == 0


@pytest.mark.parametrize("floor", [1e-9, 0.01, 0.5, 1])
def test_the_floor_is_kept_and_costs_no_more_than_promised(floor):
    P = ms.most_efficient(KARATE, DEGREE, floor=floor).matrix.toarray()
    moves = ms.metropolis(KARATE).matrix.toarray() * (1 - np.eye(34))
    assert (floor * moves <= P).all()
    free = least(KARATE, DEGREE, floor=1e-9) + DEGREE.var()
    assert (1 - floor) * (variance(P, DEGREE) + DEGREE.var()) <= free * (1 + 1e-7)


def test_flows_that_grow_along_a_long_path():
    n = 3000
    chain = ms.most_efficient(nx.path_graph(n), np.arange(n))
    squared_flow = np.cumsum(np.arange(n) - (n - 1) / 2)[:-1] ** 2
    # Every weight is ½ at the optimum, since no edge's flow exceeds its neighbours' by much.
    energy = (squared_flow / chain.matrix.diagonal(1)).sum()
    assert energy == pytest.approx(2 * squared_flow.sum(), rel=1e-6)


def test_6500_nodes():
    graph = nx.grid_2d_graph(65, 100)
    f = np.random.default_rng(0).normal(size=6500)
    best, rival = ms.most_efficient(graph, f), ms.modified_metropolis(graph)
    assert ms.asymptotic_covariance(best, f) < ms.asymptotic_covariance(rival, f) / 1.2


def test_constant_values_are_reported(paw):
    with pytest.warns(ms.Notice, match="constant"):
        chain = ms.most_efficient(paw, [3, 3, 3, 3])
    assert abs(chain.matrix - ms.metropolis(paw).matrix).max() < 1e-15


@pytest.mark.parametrize(
    ("f", "floor", "message"),
    [
        ([1, 2, 3, 4], 0, "irreducible"),
        ([1, 2, 3, 4], 1.5, "at most 1"),
        ([1, 2, 3], 0.1, "one row a node"),
        ([1, 2, np.nan, 4], 0.1, "finite"),
        ({"a": 1, "b": 2, "c": 3}, 0.1, "'d'"),
    ],
)
def test_bad_arguments(paw, f, floor, message):
    with pytest.raises(ValueError, match=message):
        ms.most_efficient(paw, f, floor=floor)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(6))
def test_values_that_are_mostly_zero_stall_the_solver_but_not_the_answer(seed):
    graph, rng = nx.les_miserables_graph(), np.random.default_rng(seed)
    f = rng.normal(size=(77, 3)) * (rng.random((77, 1)) < 0.15)
    assert least(graph, f) < least(graph, f, floor=0.5) < least(graph, f, floor=1)


def test_an_answer_without_a_certificate_is_never_returned(paw, monkeypatch):
    monkeypatch.setattr(_most_efficient, "_lower_bound", lambda *_: 0.0)
    with pytest.raises(ValueError, match="could not finish"):
        ms.most_efficient(paw, [1, 2, 3, 4])
