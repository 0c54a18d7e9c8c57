"""Table 1 of both papers."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from hemelake.train.cnn.folding import fold, normalisation
from hemelake.train.cnn.sparse import SparseGrids


class PocketCNN(nn.Module):
    """Takes 0/1 grids (batch, channels, edge, edge, edge); returns the values before any sigmoid.

    It holds the plain layer stack's parameters, in their order and shapes, and gives the same
    outputs, gradients and running statistics. It gives no gradient for the grids themselves.
    """

    def __init__(self, edge: int = 24, channels: int = 4, outputs: int = 1) -> None:
        super().__init__()
        if not (2 <= edge <= 255 and 1 <= channels <= 255):
            raise ValueError("edge must be from 2 to 255, and channels from 1 to 255")
        self.grid_shape = (channels, edge, edge, edge)
        self.conv1 = nn.Conv3d(channels, 64, 2, padding=1)
        self.conv2 = nn.Conv3d(64, 128, 2, padding=1)
        self.norm1 = nn.BatchNorm3d(128)
        self.conv3 = nn.Conv3d(128, 128, 2)
        self.norm2 = nn.BatchNorm3d(128)
        self.wide = nn.Linear(128 * ((edge + 1) // 2) ** 3, 128)
        self.head = nn.Sequential(
            nn.ReLU(),
            nn.Dropout(0.4),
            nn.Linear(128, 64),
            nn.BatchNorm1d(64),
            nn.ReLU(),
            nn.Linear(64, outputs),
        )

    def forward(self, grids: Tensor) -> Tensor:
        if grids.shape[1:] != self.grid_shape:
            raise ValueError(
                f"expected grids of shape (batch, {str(self.grid_shape)[1:]}, got {tuple(grids.shape)}"
            )
        dtype = self.wide.weight.dtype
        is_sparse = grids.is_cpu and dtype == torch.float32 and not grids.requires_grad
        form = SparseGrids(grids) if is_sparse else DenseGrids(grids.to(dtype))
        kernel, bias = fold(
            self.conv1, self.conv2, self.norm1, self.conv3, grids, form.autocorrelation
        )
        # Batch norm is monotone in each channel, so pooling may come first.
        sign = torch.where(self.norm2.weight < 0, -1, 1).to(dtype)
        pooled, sums = form.pool(kernel, bias, sign)
        count = len(grids) * (grids.shape[-1] + 1) ** 3
        mean, square = sums / count
        scale, shift = normalisation(self.norm2, lambda: (mean, square - mean**2), count)
        return self.head(
            form.project(pooled.flatten(2), scale.to(dtype), shift.to(dtype), self.wide.weight)
            + self.wide.bias
        )


class DenseGrids:
    """The form for a GPU, in torch alone."""

    def __init__(self, grids: Tensor) -> None:
        self.grids = grids

    def autocorrelation(self) -> Tensor:
        by_channel = self.grids.transpose(0, 1)
        return functional.conv3d(by_channel, by_channel, padding=2).transpose(0, 1)

    def pool(self, kernel: Tensor, bias: Tensor, sign: Tensor) -> tuple[Tensor, Tensor]:
        case = torch.tensor([0, *[1] * (self.grids.shape[-1] - 1), 2], device=bias.device)
        values = torch.relu(
            functional.conv3d(self.grids, kernel, padding=2) + bias[:, case][:, :, case][..., case]
        )
        sums = torch.stack(
            [part.sum((2, 3, 4)).double().sum(0) for part in (values, values * values)]
        )
        sign = sign[:, None, None, None]
        return functional.max_pool3d(values * sign, 2) * sign, sums

    def project(self, pooled: Tensor, scale: Tensor, shift: Tensor, weight: Tensor) -> Tensor:
        return functional.linear((pooled * scale[:, None] + shift[:, None]).flatten(1), weight)
