"""The folded convolution, ReLU and pooling as one pass over the occupied voxels.

A grid is about 2% occupied, so a row of outputs is the sum of a few rows of weights. Each row lives
only in the processor's cache; the backward pass computes it again.
"""

from typing import Any

import numpy as np
from numba import njit, prange

from hemelake.features.geometry import Array

WIDTH = 128
_LANES = np.uint64(WIDTH)  # unsigned indices need no check for negative ones, so loops vectorise
_TAPS = 4 * WIDTH
_FAST = {"nsz", "contract", "reassoc", "nnan", "ninf"}
inlined: Any = njit(cache=True, fastmath=_FAST, error_model="numpy", inline="always")
serial: Any = njit(cache=True, fastmath=_FAST, error_model="numpy")
parallel: Any = njit(cache=True, parallel=True)


@serial
def _index_sample(grid: Array, starts: Array, voxels: Array) -> None:
    channels, edge = grid.shape[:2]
    count = 0
    for x in range(edge):
        for y in range(edge):
            starts[x * edge + y] = count
            for channel in range(channels):
                for z in range(edge):
                    voxels[count] = channel * 256 + z
                    count += grid[channel, x, y, z] != 0
    starts[-1] = count


@parallel
def index_voxels(grids: Array) -> tuple[Array, Array]:
    """For each sample, the channel and z of its occupied voxels, and where each (x, y) column starts."""
    batch, channels, edge = grids.shape[:3]
    starts = np.empty((batch, edge * edge + 1), np.int32)
    voxels = np.empty((batch, channels * edge**3 + 1), np.uint16)
    for sample in prange(batch):
        _index_sample(grids[sample], starts[sample], voxels[sample])
    return starts, voxels


@serial
def _correlate_sample(starts: Array, voxels: Array, edge: int, counts: Array) -> None:
    channels = counts.shape[0]
    side, lanes = edge + 4, counts.shape[-1]
    padded = np.zeros(side**3 * channels + lanes, np.int32)
    for is_counting in (False, True):
        for column in range(edge * edge):
            x, y = divmod(column, edge)
            for voxel in voxels[starts[column] : starts[column + 1]]:
                channel, z = voxel >> 8, voxel & 255
                corner = ((x * side + y) * side + z) * channels
                if not is_counting:
                    padded[corner + 2 * (side * side + side + 1) * channels + channel] = 1
                    continue
                for lag in range(25):
                    first = corner + (lag // 5 * side + lag % 5) * side * channels
                    _add(counts[channel, lag], padded[first:], lanes)


@parallel
def correlate(starts: Array, voxels: Array, channels: int, edge: int) -> Array:
    """Pairs of occupied voxels, by [sample, channel, x and y lag, z lag × other channel]."""
    counts = np.zeros((len(starts), channels, 25, -(-5 * channels // 32) * 32), np.int32)
    for sample in prange(len(starts)):
        _correlate_sample(starts[sample], voxels[sample], edge, counts[sample])
    return counts


@inlined
def _add(target: Array, source: Array, length: int) -> None:
    for i in range(length):
        target[i] += source[i]


@inlined
def _case(position: int, edge: int) -> int:
    return 0 if position == 0 else 2 if position == edge else 1


@inlined
def _convolve_row(
    starts: Array,
    voxels: Array,
    edge: int,
    x: int,
    y: int,
    kernel: Array,
    row: Array,
    is_transposed: bool,
) -> None:
    """Add weights to `row`, whose first and last slots are padding; transposed, add `row` to weights."""
    for dx in range(max(2 - x, 0), min(edge + 2 - x, 4)):
        for dy in range(max(2 - y, 0), min(edge + 2 - y, 4)):
            column = (x + dx - 2) * edge + y + dy - 2
            for i in range(starts[column], starts[column + 1]):
                weights = np.uint64(
                    ((dx * 4 + dy) * (len(kernel) // (16 * _TAPS)) + (voxels[i] >> 8)) * _TAPS
                )
                outputs = np.uint64((voxels[i] & 255) * WIDTH)
                if is_transposed:
                    for j in range(np.uint64(_TAPS)):
                        kernel[weights + j] += row[outputs + j]
                else:
                    for j in range(np.uint64(_TAPS)):
                        row[outputs + j] += kernel[weights + j]


@inlined
def _convolved(
    starts: Array, voxels: Array, edge: int, x: int, y: int, kernel: Array, bias: Array, row: Array
) -> None:
    cases = (_case(x, edge) * 3 + _case(y, edge)) * 3
    for z in range(edge + 1):
        source, target = np.uint64((cases + _case(z, edge)) * WIDTH), np.uint64((z + 1) * WIDTH)
        for c in range(_LANES):
            row[target + c] = bias[source + c]
    _convolve_row(starts, voxels, edge, x, y, kernel, row, False)


@serial
def _forward_sample(
    starts: Array,
    voxels: Array,
    edge: int,
    kernel: Array,
    bias: Array,
    sign: Array,
    pooled: Array,
    winner: Array,
    sums: Array,
) -> None:
    half = (edge + 1) // 2
    zero, one = np.float32(0), np.float32(1)
    row = np.zeros((edge + 3) * WIDTH, np.float32)
    best = np.empty(half * half * WIDTH, np.float32)
    chosen = np.empty(half * half * WIDTH, np.float32)
    first, second = np.empty(WIDTH, np.float32), np.empty(WIDTH, np.float32)
    for x in range(edge + 1):
        if x % 2 == 0:
            best[:] = -3e38
            chosen[:] = 0
        for y in range(edge + 1):
            _convolved(starts, voxels, edge, x, y, kernel, bias, row)
            first[:] = 0
            second[:] = 0
            n_pairs = half if max(x, y) < 2 * half else 0
            corner = np.float32(x % 2 * 4 + y % 2 * 2)
            for pair in range(n_pairs):
                at, cell = (
                    np.uint64((2 * pair + 1) * WIDTH),
                    np.uint64((y // 2 * half + pair) * WIDTH),
                )
                for c in range(_LANES):
                    low, high = max(row[at + c], zero), max(row[at + _LANES + c], zero)
                    first[c] += low + high
                    second[c] += low * low + high * high
                    low, high = low * sign[c], high * sign[c]
                    top, held = max(low, high), best[cell + c]
                    # Corners come in rising order, so a maximum picks one without a branch.
                    own = corner + (one if high > low else zero)
                    chosen[cell + c] = max(chosen[cell + c], own if top > held else zero)
                    best[cell + c] = max(top, held)
            for z in range(2 * n_pairs, edge + 1):
                at = np.uint64((z + 1) * WIDTH)
                for c in range(_LANES):
                    value = max(row[at + c], zero)
                    first[c] += value
                    second[c] += value * value
            _add(sums[0], first, WIDTH)
            _add(sums[1], second, WIDTH)
        if x % 2 == 1:
            corners = winner[x // 2]
            for i in range(len(chosen)):
                corners[i] = np.int32(chosen[i])
            for c in range(WIDTH):
                target = pooled[c, x // 2]
                for i in range(np.uint64(half * half)):
                    target[i] = best[i * _LANES + np.uint64(c)] * sign[c]


@parallel
def forward(
    starts: Array,
    voxels: Array,
    edge: int,
    kernel: Array,
    bias: Array,
    sign: Array,
    pooled: Array,
    winner: Array,
) -> Array:
    """Fills `pooled` with each cell's largest value (smallest where `sign` is -1) and `winner` with its
    corner. Returns each sample's sums and sums of squares over all positions."""
    sums = np.zeros((len(starts), 2, WIDTH))
    for n in prange(len(starts)):
        _forward_sample(
            starts[n], voxels[n], edge, kernel, bias, sign, pooled[n], winner[n], sums[n]
        )
    return sums


@serial
def _backward_sample(
    starts: Array,
    voxels: Array,
    edge: int,
    kernel: Array,
    bias: Array,
    winner: Array,
    d_pooled: Array,
    d_sums: Array,
    d_kernel: Array,
    d_bias: Array,
) -> None:
    half = (edge + 1) // 2
    zero = np.float32(0)
    row = np.zeros((edge + 3) * WIDTH, np.float32)
    arriving = np.zeros(half * half * WIDTH, np.float32)
    chosen = np.zeros(half * half * WIDTH, np.int32)
    by_case = np.empty(3 * WIDTH, np.float32)
    constant, slope = d_sums[0].copy(), d_sums[1] + d_sums[1]
    for x in range(edge + 1):
        if x % 2 == 0 and x < 2 * half:
            corners = winner[x // 2]
            for i in range(len(chosen)):
                chosen[i] = corners[i]
            for c in range(WIDTH):
                source = d_pooled[c, x // 2]
                for i in range(np.uint64(half * half)):
                    arriving[i * _LANES + np.uint64(c)] = source[i]
        for y in range(edge + 1):
            _convolved(starts, voxels, edge, x, y, kernel, bias, row)
            by_case[:] = 0
            for z in range(edge + 1):
                at, total = np.uint64((z + 1) * WIDTH), np.uint64(_case(z, edge) * WIDTH)
                is_pooled = max(x, y, z) < 2 * half
                cell = np.uint64((y // 2 * half + z // 2) * is_pooled * WIDTH)
                corner = np.int32(x % 2 * 4 + y % 2 * 2 + z % 2 if is_pooled else 8)
                for c in range(_LANES):
                    value, share = row[at + c], arriving[cell + c]
                    gradient = (
                        constant[c]
                        + slope[c] * value
                        + share * np.float32(chosen[cell + c] == corner)
                    )
                    gradient *= np.float32(value > zero)
                    row[at + c] = gradient
                    by_case[total + c] += gradient
            row[:WIDTH] = 0
            row[-WIDTH:] = 0
            _convolve_row(starts, voxels, edge, x, y, d_kernel, row, True)
            _add(d_bias[_case(x, edge) * 3 + _case(y, edge)], by_case, 3 * WIDTH)


@parallel
def backward(
    starts: Array,
    voxels: Array,
    edge: int,
    kernel: Array,
    bias: Array,
    winner: Array,
    d_pooled: Array,
    d_sums: Array,
) -> tuple[Array, Array]:
    """Each sample's gradients of the kernel and the bias."""
    d_kernel = np.zeros((len(starts), len(kernel)), np.float32)
    d_bias = np.zeros((len(starts), 9, 3 * WIDTH))
    for n in prange(len(starts)):
        _backward_sample(
            starts[n],
            voxels[n],
            edge,
            kernel,
            bias,
            winner[n],
            d_pooled[n],
            d_sums,
            d_kernel[n],
            d_bias[n],
        )
    return d_kernel, d_bias.reshape(len(starts), -1)
