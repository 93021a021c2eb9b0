import networkx as nx
import numpy as np
import pytest

import markovsgd as ms

SMALL_GRAPHS = [g for g in nx.graph_atlas_g()[2:53] if nx.is_connected(g)]


def test_reference_variances(g1, reference):
    degree, walk = dict(g1.degree), ms.metropolis(g1)
    assert ms.asymptotic_covariance(ms.neal_lift(walk), degree) == reference("A.av.g1.neal.degree")
    delayed = ms.asymptotic_covariance(ms.delayed_acceptance(g1), degree)
    assert delayed == reference("A.av.g1.mhda.degree")
    repelled = ms.asymptotic_covariance(ms.self_repellent(walk), degree)
    assert repelled == reference("A.av.g1.srrw-1.degree")


def test_lifting_the_simple_walk_gives_the_non_backtracking_walk():
    for graph in SMALL_GRAPHS:
        lifted, expected = ms.neal_lift(ms.simple_walk(graph)), ms.non_backtracking(graph)
        assert lifted.matrix.nnz == expected.matrix.nnz
        assert lifted.matrix.toarray() == pytest.approx(expected.matrix.toarray())


def test_no_lift_is_less_efficient_than_its_base():
    for graph in SMALL_GRAPHS:
        base = ms.metropolis(graph)
        for lifted in (ms.neal_lift(base), ms.delayed_acceptance(graph)):
            assert ms.efficiency_order(lifted, base).verdict in ("first", "equal")


def test_the_first_repelled_moves_have_the_stated_law(paw):
    base, a, runs = ms.simple_walk(paw), 2.0, 40_000
    P, pi = base.matrix.toarray(), base.stationary

    def moves(node, visits):
        appeal = P[node] * (visits / pi) ** -a
        return appeal / appeal.sum()

    expected, seen, one = np.zeros((4, 4, 4)), np.zeros((4, 4, 4)), np.eye(4)
    for i, j in np.ndindex(4, 4):
        two = moves(0, 1)[i] * moves(i, 1 + one[i])[j]
        expected[i, j] = runs * two * moves(j, 1 + one[i] + one[j])
    np.add.at(seen, tuple(ms.sample(ms.self_repellent(base, a), 3, runs=runs, start="a").T), 1)
    assert (2 * np.abs(np.sqrt(seen) - np.sqrt(expected)) < 4.5).all()


@pytest.mark.parametrize("make", [ms.neal_lift, ms.self_repellent])
@pytest.mark.parametrize(
    ("base", "message"),
    [
        (nx.path_graph(3), r"metropolis\(graph\)"),
        (ms.non_backtracking(nx.path_graph(3)), "has memory"),
        (ms.Chain(np.roll(np.eye(3), 1, axis=1)), "not reversible"),
    ],
)
def test_the_base_must_be_a_reversible_chain(make, base, message):
    with pytest.raises(ValueError, match=message):
        make(base)


def test_limits_are_named():
    with pytest.raises(ValueError, match="from 0 to 32"):
        ms.self_repellent(ms.iid(2), -1)
    with pytest.raises(ValueError, match="sum of the squared degrees"):
        ms.delayed_acceptance(nx.star_graph(8000))
