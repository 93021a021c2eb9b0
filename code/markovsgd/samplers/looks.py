"""The colour, marker and name of each sampler and method, for every layer that shows one."""

KNOWN = {
    "simple_walk": ("#0072B2", "o", "simple walk"),
    "non_backtracking": ("#D55E00", "s", "non-backtracking walk"),
    "metropolis": ("#009E73", "^", "Metropolis walk"),
    "modified_metropolis": ("#CC79A7", "v", "modified Metropolis walk"),
    "fastest_mixing": ("#A87900", "D", "fastest-mixing chain"),
    "most_efficient": ("#332288", "*", "most efficient chain"),
    "iid": ("#555555", "X", "independent sampling"),
    "single_shuffle": ("#882255", "P", "single shuffle"),
    "random_reshuffle": ("#8A63D2", "h", "random reshuffling"),
    "neal_lift": ("#117733", "<", "Neal's lift"),
    "delayed_acceptance": ("#AA4499", ">", "delayed acceptance"),
    "self_repellent": ("#8C510A", "p", "self-repellent walk"),
    "plain": ("#0072B2", "o", "plain SGD"),
    "subsampled": ("#D55E00", "s", "subsampled SGD"),
    "minibatch": ("#009E73", "^", "mini-batch SGD"),
    "tuned": ("#CC79A7", "D", "plain SGD, tuned step"),
}
