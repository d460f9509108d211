"""Connected components of a graph whose edges open and close, for work done at every turn."""

import numpy as np

from gisplan.arrays import BoolArray, IntArray
from gisplan.storage.kernels import kernel


@kernel
def open_components(nodes: int, u: IntArray, v: IntArray, is_open: BoolArray) -> IntArray:
    """Number each node's component from 0, in the order of their lowest nodes.

    >>> open_components(4, np.array([0, 1, 3]), np.array([1, 2, 2]), np.array([True, False, True]))
    array([0, 0, 1, 1])
    """
    parent = np.arange(nodes)
    for edge in range(len(is_open)):
        if not is_open[edge]:
            continue
        a, b = u[edge], v[edge]
        while parent[a] != a:
            parent[a] = parent[parent[a]]
            a = parent[a]
        while parent[b] != b:
            parent[b] = parent[parent[b]]
            b = parent[b]
        parent[max(a, b)] = min(a, b)
    component, count = np.empty(nodes, np.int64), 0
    for node in range(nodes):
        if parent[node] == node:
            component[node] = count
            count += 1
        else:
            component[node] = component[parent[node]]
    return component
