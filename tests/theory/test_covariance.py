from fractions import Fraction

import mpmath
import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import markovsgd as ms
from markovsgd.linalg import laplacian
from markovsgd.theory import _poisson
from markovsgd.theory.covariance import long_run_covariance


def degrees(graph):
    return np.array([degree for _, degree in graph.degree], dtype=float)


def first_node(graph):
    return np.eye(len(graph))[0]


def dense_twin(chain, f, period=1):
    """Σ from the fundamental matrix Z = (I − P + 1πᵀ)⁻¹."""
    P, law = np.linalg.matrix_power(chain.matrix.toarray(), period), chain.state_stationary
    c = f[chain.nodes] - law @ f[chain.nodes]
    form = (law * c.T) @ np.linalg.solve(np.eye(len(P)) - P + law, c)
    return form + form.T - (law * c.T) @ c


def as_plain_chain(walk):
    return ms.Chain(walk.matrix, nodes=walk.nodes, stationary=walk.state_stationary)


def gaussian(n, d=2):
    return np.random.default_rng(n).standard_normal((n, d))


def ring_with_expander(ring, expander):
    graph = nx.disjoint_union(nx.cycle_graph(ring), nx.random_regular_graph(4, expander, seed=0))
    graph.add_edge(0, ring)
    return graph


def test_reference_values_on_the_printed_graphs(reference, g1, g2):
    def variance(name, kind, f):
        graph = {"G1": g1, "G2": g2}[name]
        return ms.asymptotic_covariance(ms.datasets.printed_chain(name, kind), f(graph))

    modified, fastest = "modified_metropolis", "fastest_mixing"
    on_g1, on_g2 = ms.metropolis(g1), ms.metropolis(g2)
    assert ms.asymptotic_covariance(on_g1, degrees(g1)) == reference("A.av.g1.mhrw.degree")
    assert ms.asymptotic_covariance(on_g1, first_node(g1)) == reference("A.av.g1.mhrw.node1")
    assert ms.asymptotic_covariance(on_g2, degrees(g2)) == reference("A.av.g2.mhrw.degree")
    assert ms.asymptotic_covariance(on_g2, first_node(g2)) == reference("A.av.g2.mhrw.node1")
    assert variance("G1", modified, degrees) == reference("A.av.g1.modified.degree")
    assert variance("G1", modified, first_node) == reference("A.av.g1.modified.node1")
    assert variance("G1", fastest, degrees) == reference("A.av.g1.fmmc-printed.degree")
    assert variance("G1", fastest, first_node) == reference("A.av.g1.fmmc-printed.node1")
    assert variance("G2", modified, degrees) == reference("A.av.g2.modified.degree")
    assert variance("G2", fastest, degrees) == reference("A.av.g2.fmmc-printed.degree")
    assert variance("G2", fastest, first_node) == reference("A.av.g2.fmmc-printed.node1")


def test_reference_values_of_the_two_walks(reference, g1):
    karate = nx.karate_club_graph()
    d = degrees(karate)
    f = np.column_stack([d, 1 / d, (d.mean() - d) * d.mean() / d])
    simple = ms.asymptotic_covariance(ms.simple_walk(karate), f).diagonal()
    assert simple[0] == reference("A.av.karate.srw.degree")
    assert simple[1] == reference("A.av.karate.srw.inverse-degree")
    assert simple[2] == reference("A.av.karate.srw.weighted-degree")
    onward = ms.asymptotic_covariance(ms.non_backtracking(karate), f).diagonal()
    assert onward[0] == reference("A.av.karate.nbrw.degree")
    assert onward[1] == reference("A.av.karate.nbrw.inverse-degree")
    assert onward[2] == reference("A.av.karate.nbrw.weighted-degree")
    tadpole = ms.non_backtracking(nx.lollipop_graph(3, 2))
    assert ms.asymptotic_covariance(tadpole, np.eye(5)[4]) == reference("A.av.tadpole.nbrw.leaf")
    on_g1 = ms.asymptotic_covariance(ms.non_backtracking(g1), degrees(g1))
    assert on_g1 == reference("A.av.g1.nbrw.degree")


def test_values_by_label_on_the_paw(paw):
    leaf = {"d": 1, "c": 0, "b": 0, "a": 0}
    assert ms.asymptotic_covariance(ms.non_backtracking(paw), leaf) == pytest.approx(9 / 256)
    assert ms.asymptotic_covariance(ms.simple_walk(paw), leaf) == pytest.approx(29 / 256)


def test_periodic_chain():
    walk = ms.simple_walk(nx.path_graph(3))
    assert ms.asymptotic_covariance(walk, [1, 0, -1]) == pytest.approx(0.5)
    assert ms.asymptotic_covariance(walk, [0.1, 0.7, 0.1]) == 0


@pytest.mark.parametrize("graph", [nx.path_graph(2), nx.path_graph(9), nx.cycle_graph(7)])
def test_a_deterministic_walk_has_no_variance(graph):
    assert not ms.asymptotic_covariance(ms.non_backtracking(graph), gaussian(len(graph))).any()


def test_closed_forms():
    f = gaussian(7)
    assert ms.asymptotic_covariance(ms.iid(7), f) == pytest.approx(np.cov(f.T, bias=True))
    assert not ms.asymptotic_covariance(ms.single_shuffle(7), f).any()
    assert not ms.asymptotic_covariance(ms.random_reshuffle(7), f).any()
    assert ms.asymptotic_covariance(ms.Chain([[1]]), [3]) == 0


def test_node_formula_matches_the_chain_on_edges():
    for graph in nx.graph_atlas_g()[3:209]:
        if nx.is_connected(graph) and set(degrees(graph)) != {2}:
            walk, f = ms.non_backtracking(graph), gaussian(len(graph))
            assert ms.asymptotic_covariance(walk, f) == pytest.approx(
                dense_twin(walk, f), abs=1e-12
            )


@pytest.mark.parametrize("make", [ms.simple_walk, ms.metropolis, ms.non_backtracking])
@pytest.mark.parametrize(
    "graph",
    [
        nx.barabasi_albert_graph(340, 2, seed=0),
        nx.grid_2d_graph(18, 18),
        ring_with_expander(9, 320),
    ],
)
def test_sparse_solver_matches_the_dense_twin(make, graph):
    chain, f = make(graph), gaussian(len(graph), 18)
    f[:, 3] = 1
    assert ms.asymptotic_covariance(chain, f) == pytest.approx(dense_twin(chain, f), abs=1e-9)


@pytest.mark.parametrize(
    "graph",
    [
        nx.random_regular_graph(6, 400, seed=0),
        nx.grid_2d_graph(40, 40),
        nx.circular_ladder_graph(2000),
        ring_with_expander(3000, 1000),
    ],
)
def test_large_lifted_chain_matches_the_node_formula(graph):
    walk, f = ms.non_backtracking(graph), gaussian(len(graph))
    expected = ms.asymptotic_covariance(walk, f)
    assert ms.asymptotic_covariance(as_plain_chain(walk), f) == pytest.approx(expected, rel=1e-8)


def test_long_ring_matches_its_fourier_mode():
    n = 30_000
    ring = sparse.diags_array([1.0] * 4, offsets=[1, -1, n - 1, 1 - n], shape=(n, n))
    wave = np.cos(2 * np.pi * np.arange(n) / n)
    expected = 0.5 / np.tan(np.pi / n) ** 2
    assert ms.asymptotic_covariance(ms.simple_walk(ring), wave) == pytest.approx(expected, 1e-10)


def test_drifting_torus_matches_its_fourier_modes():
    n = 120
    shift = sparse.eye_array(n, k=1) + sparse.eye_array(n, k=1 - n)
    drift = sparse.kronsum(0.97 * shift + 0.01 * shift.T, 0.01 * (shift + shift.T))
    f = gaussian(n * n, 1)[:, 0]
    turn = np.exp(2j * np.pi * np.arange(n) / n)
    values = np.add.outer(0.02 * turn.real, 0.97 * turn + 0.01 / turn).ravel()[1:]
    power = abs(np.fft.fft2(f.reshape(n, n))).ravel()[1:] ** 2 / n**4
    expected = power @ ((1 + values) / (1 - values)).real
    assert ms.asymptotic_covariance(ms.Chain(drift), f) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("coupling", [1e-13, 1e-30])
def test_nearly_decomposable_chain_against_high_precision(coupling):
    rates = np.random.default_rng(0).random((6, 6)) / 3
    rates[:3, 3:] *= coupling
    rates[3:, :3] *= coupling
    np.fill_diagonal(rates, 0)
    chain, f = ms.Chain(rates + np.diag(1 - rates.sum(axis=1))), np.arange(6.0)
    with mpmath.workdps(100):
        generator = mpmath.matrix(-rates)
        for i in range(6):
            generator[i, i] = mpmath.fsum(rates[i])
        ones = mpmath.ones(6, 1)
        law = mpmath.lu_solve(generator.T + ones * ones.T, ones)
        c = mpmath.matrix(f) - ones * (law.T * mpmath.matrix(f))[0]
        h = mpmath.lu_solve(generator + ones * law.T, c)
        expected = float(sum(law[i] * c[i] * (2 * h[i] - c[i]) for i in range(6)))
    assert ms.asymptotic_covariance(chain, f) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("reversible", [True, False])
def test_large_nearly_decomposable_chain(reversible):
    n, coupling = 1500, 1e-13
    rng = np.random.default_rng(0)
    inside = sum(sparse.eye_array(n, format="csr")[rng.permutation(n)] for _ in range(8)) / 8
    inside = (inside + inside.T) / 2 if reversible else inside
    switch = np.array([[1 - coupling, coupling], [coupling, 1 - coupling]])
    chain = ms.Chain(sparse.kron(switch, inside), stationary=np.ones(2 * n))
    # The side is a two-state chain, and a function of the position ignores the side.
    f = gaussian(n, 1)[:, 0]
    sigma = ms.asymptotic_covariance(chain, np.column_stack([np.repeat([1, -1], n), np.tile(f, 2)]))
    assert sigma[0, 0] == pytest.approx((1 - coupling) / coupling, rel=1e-9)
    assert sigma[1, 1] == pytest.approx(ms.asymptotic_covariance(ms.Chain(inside), f), rel=1e-9)


def test_a_rare_state_keeps_its_relative_accuracy():
    p, q = Fraction(1, 10**13), Fraction(1, 2)
    chain = ms.Chain(np.array([[1 - q, q], [p, 1 - p]], dtype=float))
    expected = float(p * q * (2 - p - q) / (p + q) ** 3)
    assert ms.asymptotic_covariance(chain, [4, 5]) == pytest.approx(expected, rel=1e-13, abs=0)


def test_offset_and_scale(g1):
    walk, f = ms.simple_walk(g1), degrees(g1)
    plain = ms.asymptotic_covariance(walk, f)
    assert ms.asymptotic_covariance(walk, f + 1e15) == pytest.approx(plain, rel=1e-14)
    assert ms.asymptotic_covariance(walk, f * 1e-140) * 1e280 == pytest.approx(plain)
    with pytest.raises(ValueError, match="too large"):
        ms.asymptotic_covariance(walk, f * 1e200)


@pytest.mark.parametrize("n", [30, 1250])
def test_subsampled_chain_is_a_power_of_the_matrix(n):
    walk, f = ms.simple_walk(nx.barabasi_albert_graph(n, 2, seed=0)), gaussian(n)
    assert long_run_covariance(walk, f, 3) == pytest.approx(dense_twin(walk, f, 3))


def test_an_unconverged_solve_is_never_returned(monkeypatch):
    graph = nx.random_regular_graph(8, 400, seed=0)
    expected = ms.asymptotic_covariance(ms.simple_walk(graph), gaussian(400))
    monkeypatch.setattr(laplacian, "_MOST_ITERATIONS", 3)
    assert ms.asymptotic_covariance(ms.simple_walk(graph), gaussian(400)) == pytest.approx(expected)
    monkeypatch.setattr(_poisson, "DENSE_AS_LAST_RESORT", 0)
    with pytest.raises(ValueError, match="did not converge"):
        ms.asymptotic_covariance(ms.simple_walk(graph), gaussian(400))
    monkeypatch.setattr(_poisson, "gmres", lambda _, b, **options: (0 * b, 0))
    monkeypatch.setattr(_poisson, "_direct_solver", lambda *_: lambda b, _: 0 * b)
    with pytest.raises(ValueError, match="did not converge"):
        ms.asymptotic_covariance(as_plain_chain(ms.non_backtracking(graph)), gaussian(400))


@pytest.mark.parametrize(
    ("source", "f", "message"),
    [
        (ms.iid(3), [1, 2], "one row a node"),
        (ms.iid(["a", "b"]), {"a": 1}, "no value for 1 node: 'b'"),
        (ms.iid(2), [1, np.nan], "missing or infinite"),
        (ms.lazy_stream(0.5), [1], "continuous stream"),
        (ms.CustomSampler(lambda rng: iter([]), 2), [1, 2], "not a finite Markov chain"),
        (np.eye(2), [1, 2], "Expected a sampler"),
    ],
)
def test_refusals(source, f, message):
    with pytest.raises(ValueError, match=message):
        ms.asymptotic_covariance(source, f)


@pytest.mark.parametrize("graph", [nx.grid_2d_graph(22, 22), nx.barabasi_albert_graph(500, 2, 0)])
def test_weights_over_many_orders_of_magnitude(monkeypatch, graph):
    weights = sparse.triu(nx.to_scipy_sparse_array(graph, dtype=float))
    weights.data = 10 ** np.random.default_rng(0).uniform(-13, 0, weights.nnz)
    walk, f = ms.simple_walk(weights + weights.T, weight="weight"), gaussian(len(graph))
    iterative = ms.asymptotic_covariance(walk, f)
    monkeypatch.setattr(_poisson, "_SMALL", len(graph))
    assert iterative == pytest.approx(ms.asymptotic_covariance(walk, f), rel=1e-10)
