"""The samplers that `compare` sets beside a reader's, and whom to cite for each."""

from collections.abc import Iterable

from scipy import sparse

from ..checks import Floats
from ..notices import notify
from ..samplers.base import Sampler
from ..samplers.shuffles import random_reshuffle, single_shuffle
from ..wording import listed
from ._candidates import CANDIDATES, Candidate, size_of

_LIST = CANDIDATES["iid"].needs
BASELINES = CANDIDATES | {
    "single_shuffle": Candidate("a single shuffle", _LIST, lambda _, v: single_shuffle(len(v))),
    "random_reshuffle": Candidate(
        "random reshuffling", _LIST, lambda _, v: random_reshuffle(len(v))
    ),
}

_HU = "Hu, Doshi and Eun (2022). Efficiency ordering of stochastic gradient descent. NeurIPS."
_LEE = (
    "Lee, Xu and Eun (2012). Beyond random walk and Metropolis-Hastings samplers: why you should "
    "not backtrack for unbiased graph sampling. ACM SIGMETRICS Performance Evaluation Review "
    "40(1), 319-330."
)
# A textbook sampler is credited to the paper that studies it for SGD.
CITATIONS = dict.fromkeys(["simple_walk", "iid", "single_shuffle", "random_reshuffle"], _HU) | {
    "non_backtracking": _LEE,
    "delayed_acceptance": _LEE,
    "metropolis": "Metropolis, Rosenbluth, Rosenbluth, Teller and Teller (1953). Equation of state "
    "calculations by fast computing machines. The Journal of Chemical Physics 21(6), 1087-1092.",
    "neal_lift": "Neal (2004). Improving asymptotic variance of MCMC estimators: non-reversible "
    "chains are better. Technical report, Department of Statistics, University of Toronto.",
    "self_repellent": "Doshi, Hu and Eun (2023). Self-repellent random walks on general graphs: "
    "achieving minimal sampling variance via nonlinear Markov chains. ICML, PMLR 202, 8403-8423.",
    "modified_metropolis": _HU,
    "fastest_mixing": "Boyd, Diaconis and Xiao (2004). Fastest mixing Markov chain on a graph. "
    "SIAM Review 46(4), 667-689.",
    "most_efficient": "The Order of the Data (markovsgd), chapter 'The most efficient chain'.",
}


def baselines_for(
    links: sparse.csr_array | None, noise: Floats, names: Iterable[str] | None
) -> dict[str, Sampler]:
    """Independent sampling and the named samplers, or else all that are affordable."""
    possible = [name for name, c in BASELINES.items() if links is not None or c.needs == _LIST]
    if names is not None:
        asked = [names] if isinstance(names, str) else list(names)
        if unknown := [name for name in asked if name not in possible]:
            raise ValueError(
                f"baselines cannot include {listed(unknown)}. "
                f"{'Without a graph, choose' if links is None else 'Choose'} from "
                f"{', '.join(possible)}."
            )
        chosen = [name for name in possible if name in (*asked, "iid")]
        return {name: BASELINES[name].build(links, noise) for name in chosen}
    if links is not None:
        size = size_of(links, noise)
        if costly := [name for name in possible if not BASELINES[name].affordable(size)]:
            notify(f"Left out {', '.join(costly)}: too costly here. baselines= asks for them.")
            possible = [name for name in possible if name not in costly]
    built = {}
    for name in possible:
        try:
            built[name] = BASELINES[name].build(links, noise)
        except ValueError as error:
            notify(f"Left out {name}: {error}")
    return built
