"""The CPU form of layers 4 to 9: autograd's view of `loops.py` and `products.py`."""

from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import Function, once_differentiable

from hemelake.features.geometry import Array
from hemelake.train.cnn import loops, products
from hemelake.train.cnn.loops import WIDTH


def _empty(*shape: int) -> Tensor:
    """NumPy asks the kernel for huge pages and torch does not; page faults would double the time."""
    return torch.from_numpy(np.empty(shape, np.float32))


class SparseGrids:
    def __init__(self, grids: Tensor) -> None:
        threads = torch.get_num_threads()
        numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
        if torch.get_num_threads() != threads:  # numba's start resets the OpenMP that both share
            torch.set_num_threads(threads)
        self.channels, self.edge = grids.shape[1:3]
        self.starts, self.voxels = loops.index_voxels(grids.to(torch.uint8).contiguous().numpy())

    def autocorrelation(self) -> Tensor:
        counts = loops.correlate(self.starts, self.voxels, self.channels, self.edge).sum(axis=0)
        by_lag = counts[..., : 5 * self.channels].reshape(self.channels, 5, 5, 5, self.channels)
        return torch.from_numpy(by_lag).movedim(-1, 1)

    def pool(self, kernel: Tensor, bias: Tensor, sign: Tensor) -> tuple[Tensor, Tensor]:
        # By [dx, dy, channel, output z], so that one voxel adds one contiguous run to a row.
        runs = kernel.flip(4).permute(2, 3, 1, 4, 0).reshape(-1)
        return _Pool.apply(runs, bias.flatten(1).T.flatten(), sign, self)

    def project(self, pooled: Tensor, scale: Tensor, shift: Tensor, weight: Tensor) -> Tensor:
        return _Project.apply(pooled, scale, shift, weight)


class _Pool(Function):
    @staticmethod
    def forward(
        ctx: Any, kernel: Tensor, bias: Tensor, sign: Tensor, grids: SparseGrids
    ) -> tuple[Tensor, Tensor]:
        batch, half = len(grids.starts), (grids.edge + 1) // 2
        pooled = _empty(batch, WIDTH, half, half * half)
        ctx.winner = np.empty((batch, half, half * half * WIDTH), np.uint8)
        ctx.inputs = (
            grids.starts,
            grids.voxels,
            grids.edge,
            kernel.detach().numpy(),
            bias.detach().numpy(),
        )
        sums = loops.forward(*ctx.inputs, sign.numpy(), pooled.numpy(), ctx.winner)
        return pooled, torch.from_numpy(sums.sum(axis=0))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_pooled: Tensor, d_sums: Tensor) -> tuple[Tensor | None, ...]:
        parts = loops.backward(
            *ctx.inputs,
            ctx.winner,
            d_pooled.contiguous().numpy(),
            d_sums.float().contiguous().numpy(),
        )
        return *(torch.from_numpy(part).sum(0).float() for part in parts), None, None


class _Project(Function):
    @staticmethod
    def forward(ctx: Any, *inputs: Tensor) -> Tensor:
        ctx.save_for_backward(*inputs)
        return torch.from_numpy(products.forward(*_arrays(*inputs))).sum(0)[: len(inputs[0])]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_out: Tensor) -> tuple[Tensor, ...]:
        pooled, _, _, weight = ctx.saved_tensors
        d_pooled, d_weight = _empty(*pooled.shape), _empty(*weight.shape)
        d_affine = products.backward(
            *_arrays(*ctx.saved_tensors),
            d_out.contiguous().numpy(),
            d_pooled.numpy(),
            d_weight.numpy().reshape(len(weight), WIDTH, -1),
        )
        return d_pooled, *map(torch.from_numpy, d_affine), d_weight


def _arrays(*inputs: Tensor) -> tuple[Array, ...]:
    pooled, scale, shift, weight = (each.detach().contiguous().numpy() for each in inputs)
    return pooled, scale, shift, weight.reshape(len(weight), WIDTH, -1)
