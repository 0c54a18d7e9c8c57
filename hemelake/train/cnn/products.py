"""The second batch norm and the wide linear layer, one channel at a time.

BLAS is slow on these long, thin matrices, and would need the normalised map stored. The products
here take four rows by four, so that their sixteen running values stay in vector registers.
Matrices are indexed [row, channel, cell].
"""

import numpy as np
from numba import prange

from hemelake.features.geometry import Array
from hemelake.train.cnn.loops import WIDTH, inlined, parallel, serial

Rows = tuple[Array, Array, Array, Array]
Four = tuple[np.float32, np.float32, np.float32, np.float32]


@inlined
def _rows(matrix: Array, first: int, channel: int) -> Rows:
    return (
        matrix[first, channel],
        matrix[first + 1, channel],
        matrix[first + 2, channel],
        matrix[first + 3, channel],
    )


@inlined
def _chosen(matrix: Array, rows: Array, first: int, channel: int) -> Rows:
    a, b, c, d = rows[first], rows[first + 1], rows[first + 2], rows[first + 3]
    return matrix[a, channel], matrix[b, channel], matrix[c, channel], matrix[d, channel]


@inlined
def _four(row: Array, first: int) -> Four:
    return row[first], row[first + 1], row[first + 2], row[first + 3]


@inlined
def _plus(sums: Four, factor: np.float32, values: Four) -> Four:
    return (
        sums[0] + factor * values[0],
        sums[1] + factor * values[1],
        sums[2] + factor * values[2],
        sums[3] + factor * values[3],
    )


@inlined
def _weighted(total: np.float32, weights: Four, values: Four) -> np.float32:
    return (
        total
        + weights[0] * values[0]
        + weights[1] * values[1]
        + weights[2] * values[2]
        + weights[3] * values[3]
    )


@serial
def _dots(inputs: Array, weight: Array, channel: int, out: Array) -> None:
    """out = inputs[:, 0] @ weight[:, channel].T"""
    zero = np.float32(0)
    for j in range(0, len(weight), 4):
        p, q, r, s = _rows(weight, j, channel)
        for i in range(0, len(inputs), 4):
            a, b, c, d = _rows(inputs, i, 0)
            sa = sb = sc = sd = (zero, zero, zero, zero)
            for k in range(len(a)):
                values = p[k], q[k], r[k], s[k]
                sa, sb = _plus(sa, a[k], values), _plus(sb, b[k], values)
                sc, sd = _plus(sc, c[k], values), _plus(sd, d[k], values)
            for m in range(4):
                out[i, j + m], out[i + 1, j + m], out[i + 2, j + m], out[i + 3, j + m] = (
                    sa[m],
                    sb[m],
                    sc[m],
                    sd[m],
                )


@serial
def _combine(factors: Array, source: Array, source_channel: int, out: Array, channel: int) -> None:
    """out[:, channel] = factors @ source[:, source_channel]. ReLU and dropout zero most factors."""
    rows = np.zeros(factors.shape[1] + 8, np.int64)
    kept = np.empty(len(rows), np.float32)
    for i in range(len(factors)):
        count = 0
        for j in range(factors.shape[1]):
            rows[count], kept[count] = j, factors[i, j]
            count += factors[i, j] != 0
        kept[count:] = 0
        rows[count:] = rows[0]
        target = out[i, channel]
        target[:] = 0
        for j in range(0, count, 8):
            a, b, c, d = _chosen(source, rows, j, source_channel)
            p, q, r, s = _chosen(source, rows, j + 4, source_channel)
            first, second = _four(kept, j), _four(kept, j + 4)
            for k in range(len(target)):
                total = _weighted(target[k], first, (a[k], b[k], c[k], d[k]))
                target[k] = _weighted(total, second, (p[k], q[k], r[k], s[k]))


@serial
def _normalised(pooled: Array, channel: int, scale: np.float32, shift: np.float32) -> Array:
    """One channel, with rows of zeros up to a multiple of four."""
    result = np.empty((-(-len(pooled) // 4) * 4, 1, pooled.shape[2]), np.float32)
    result[len(pooled) :] = 0
    for n in range(len(pooled)):
        source, target = pooled[n, channel], result[n, 0]
        for k in range(len(source)):
            target[k] = source[k] * scale + shift
    return result


@parallel
def forward(pooled: Array, scale: Array, shift: Array, weight: Array) -> Array:
    """Each channel's share of the output."""
    shares = np.empty((WIDTH, -(-len(pooled) // 4) * 4, len(weight)), np.float32)
    for c in prange(WIDTH):
        _dots(_normalised(pooled, c, scale[c], shift[c]), weight, np.int64(c), shares[c])
    return shares


@serial
def _backward_channel(
    pooled: Array,
    scale: np.float32,
    shift: np.float32,
    weight: Array,
    d_out: Array,
    c: int,
    d_pooled: Array,
    d_weight: Array,
) -> tuple[float, float]:
    scratch = _normalised(pooled, c, scale, shift)
    _combine(d_out.T, scratch, 0, d_weight, c)
    _combine(d_out, weight, c, scratch, 0)
    d_scale = d_shift = 0.0
    for n in range(len(pooled)):
        values, gradient, target = pooled[n, c], scratch[n, 0], d_pooled[n, c]
        weighted = plain = np.float32(0)
        for k in range(len(values)):
            weighted += gradient[k] * values[k]
            plain += gradient[k]
            target[k] = gradient[k] * scale
        d_scale += float(weighted)
        d_shift += float(plain)
    return d_scale, d_shift


@parallel
def backward(
    pooled: Array,
    scale: Array,
    shift: Array,
    weight: Array,
    d_out: Array,
    d_pooled: Array,
    d_weight: Array,
) -> tuple[Array, Array]:
    """Fills `d_pooled` and `d_weight`; returns the gradients of scale and shift."""
    d_scale, d_shift = np.empty(WIDTH, np.float32), np.empty(WIDTH, np.float32)
    for c in prange(WIDTH):
        d_scale[c], d_shift[c] = _backward_channel(
            pooled, scale[c], shift[c], weight, d_out, np.int64(c), d_pooled, d_weight
        )
    return d_scale, d_shift
