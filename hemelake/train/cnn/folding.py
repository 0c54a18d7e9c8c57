"""Layers 1 to 4 of Table 1 as one 4×4×4 convolution.

Conv, conv, batch norm and conv have no non-linearity between them. Their weights are composed here
with torch operations, so autograd gives the original parameters their exact gradients.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional


def normalisation(
    norm: nn.BatchNorm3d, moments: Callable[[], tuple[Tensor, Tensor]], count: int
) -> tuple[Tensor, Tensor]:
    """The scale and shift that `norm` applies, in float64. Updates its running statistics as it would."""
    assert norm.running_mean is not None and norm.running_var is not None
    assert norm.num_batches_tracked is not None
    if norm.training:
        mean, variance = moments()
        with torch.no_grad():
            norm.num_batches_tracked += 1
            momentum = (
                1 / float(norm.num_batches_tracked) if norm.momentum is None else norm.momentum
            )
            norm.running_mean.lerp_(mean.to(norm.running_mean.dtype), momentum)
            norm.running_var.lerp_(
                (variance * count / (count - 1)).to(norm.running_var.dtype), momentum
            )
    else:
        mean, variance = norm.running_mean.double(), norm.running_var.double()
    scale = norm.weight.double() * torch.rsqrt(variance + norm.eps)
    return scale, norm.bias.double() - mean * scale


def fold(
    first: nn.Conv3d,
    second: nn.Conv3d,
    norm: nn.BatchNorm3d,
    third: nn.Conv3d,
    grids: Tensor,
    autocorrelation: Callable[[], Tensor],
) -> tuple[Tensor, Tensor]:
    """The kernel (128, channels, 4, 4, 4), for a padding of 2, and the bias (128, 3, 3, 3).

    The bias depends on whether a position is first, inside or last along each axis.
    """
    assert first.bias is not None and second.bias is not None and third.bias is not None
    dtype, edge = first.weight.dtype, grids.shape[-1]
    inner = _composed(second.weight, first.weight)
    # The first bias reaches the second layer through each of its taps, except from the padding.
    through_taps = (second.weight * first.bias[:, None, None, None]).sum(1)
    count = len(grids) * (edge + 2) ** 3

    def moments() -> tuple[Tensor, Tensor]:
        mean, covariance = _input_moments(grids, autocorrelation(), count)
        weights = torch.cat([inner.flatten(1), through_taps.flatten(1)], 1).double()
        assert second.bias is not None
        return weights @ mean + second.bias.double(), ((weights @ covariance) * weights).sum(1)

    scale, shift = normalisation(norm, moments, count)
    outer = third.weight * scale.to(dtype)[:, None, None, None]
    constant = (
        third.weight.sum((2, 3, 4)) @ (shift + scale * second.bias.double()).to(dtype) + third.bias
    )
    # On a grid of edge 2, the three positions of each axis are the three cases.
    unpadded = functional.conv3d(outer.new_ones(1, 1, 3, 3, 3), through_taps[:, None], padding=1)
    return _composed(outer, inner), functional.conv3d(unpadded, outer)[0] + constant[
        :, None, None, None
    ]


def _composed(outer: Tensor, inner: Tensor) -> Tensor:
    """The kernel of applying `inner`, then `outer`."""
    return functional.conv_transpose3d(outer, inner)


def _input_moments(grids: Tensor, autocorrelation: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Mean and covariance, over positions, of each 3×3×3 patch and of the 8 not-in-padding flags."""
    batch, channels, edge = grids.shape[:3]
    device = grids.device
    offsets = torch.cartesian_prod(*[torch.arange(3, device=device)] * 3)
    lag = offsets[None] - offsets[:, None] + 2
    patch_patch = autocorrelation.double()[:, :, lag[..., 0], lag[..., 1], lag[..., 2]]
    patch_patch = patch_patch.permute(0, 2, 1, 3).reshape(channels * 27, -1)

    flags = torch.ones(2, edge + 2, dtype=torch.float64, device=device)
    flags[0, 0] = flags[1, -1] = 0
    # [patch offset, tap, voxel]: the flag at the position that sees the voxel at that offset.
    seen = torch.stack([flags[:, 2 - offset : 2 - offset + edge] for offset in range(3)])
    total = grids.float().sum(0).double()
    patch_flag = torch.einsum("cxyz,uix,vjy,wkz->cuvwijk", total, seen, seen, seen).reshape(-1, 8)
    overlap = flags @ flags.T
    flag_flag = batch * torch.kron(torch.kron(overlap, overlap), overlap)

    mean = torch.cat([total.sum((1, 2, 3)).repeat_interleave(27), flag_flag.diagonal()]) / count
    second = torch.cat(
        [torch.cat([patch_patch, patch_flag], 1), torch.cat([patch_flag.T, flag_flag], 1)]
    )
    return mean, second / count - torch.outer(mean, mean)
