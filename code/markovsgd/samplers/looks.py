"""The colour, marker and name of each sampler and method, for every layer that shows one."""

from .catalogue import CATALOGUE

KNOWN = {name: (facts.color, facts.marker, facts.label) for name, facts in CATALOGUE.items()} | {
    "plain": ("#0072B2", "o", "plain SGD"),
    "subsampled": ("#D55E00", "s", "subsampled SGD"),
    "minibatch": ("#009E73", "^", "mini-batch SGD"),
    "tuned": ("#CC79A7", "D", "plain SGD, tuned step"),
}
