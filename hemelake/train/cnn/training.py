"""The papers' training loop, over packed grids."""

import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional

from hemelake.errors import HemelakeError
from hemelake.features.geometry import Array
from hemelake.train.cnn.network import PocketCNN
from hemelake.train.model import Examples

BATCH_SIZE = 32
LEARNING_RATE = 0.01
# The function paper gives no number of epochs. Training stops after this many without real gain.
_PATIENCE, _REAL_GAIN = 30, 1e-3


def device() -> torch.device:
    name = os.environ.get("HEMELAKE_DEVICE")
    try:
        return torch.empty(
            0, device=name or ("cuda" if torch.cuda.is_available() else "cpu")
        ).device
    except (RuntimeError, AssertionError) as error:
        raise HemelakeError(f"The device {name!r} cannot be used: {error}") from error


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    with torch.random.fork_rng(range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        yield


def loaded(network: PocketCNN, state: dict[str, Array]) -> PocketCNN:
    network.load_state_dict({name: torch.from_numpy(values) for name, values in state.items()})
    return network


def train(
    network: PocketCNN, examples: Examples, validation: Examples, epochs: int, is_labels: bool
) -> None:
    """Leaves the network with the weights of its best epoch by validation loss."""
    place = network.wide.weight.device
    optimiser = (torch.optim.SGD if is_labels else torch.optim.Adam)(
        network.parameters(), LEARNING_RATE, fused=True
    )
    loss = functional.binary_cross_entropy_with_logits if is_labels else functional.mse_loss
    targets, expected = (
        torch.tensor(each.targets, dtype=torch.float32, device=place)
        for each in (examples, validation)
    )
    count, n_copies = examples.features.shape[:2]
    best = {name: values.clone() for name, values in network.state_dict().items()}
    lowest = level = math.inf
    last_gain = 0
    for epoch in range(epochs):
        network.train()
        # Batch norm cannot train on one sample, so a last one joins the batch before it.
        for batch in torch.randperm(count).tensor_split(
            list(range(BATCH_SIZE, count - 1, BATCH_SIZE))
        ):
            copies = torch.randint(n_copies, batch.shape)
            optimiser.zero_grad()
            grids = _unpacked(network, examples.features[batch.numpy(), copies.numpy()])
            loss(network(grids), targets[batch]).backward()
            optimiser.step()
        found = (
            loss(infer(network, validation.features[:, 0]), expected).item()
            if len(expected)
            else -epoch
        )
        if found < lowest:
            lowest = found
            for name, values in network.state_dict().items():
                best[name].copy_(values)
        if found < level - _REAL_GAIN:
            level, last_gain = found, epoch
        if is_labels and epoch - last_gain >= _PATIENCE:
            break
    network.load_state_dict(best)


def seconds_per_voxel() -> float:
    """Times a few steps on this machine, for forecasts."""
    network = PocketCNN().to(device())
    packed = np.packbits(
        np.random.default_rng(0).random((2 * BATCH_SIZE, 1, 4 * 24**3)) < 0.024, axis=2
    )
    examples = Examples(packed, np.zeros((len(packed), 1)), pd.DataFrame())
    for _ in range(2):  # the first pass compiles
        start = time.perf_counter()
        train(
            network, examples, Examples(packed[:8], examples.targets[:8], examples.hemes), 2, False
        )
    return (time.perf_counter() - start) / (2 * len(packed) * 24**3)


@torch.no_grad()
def infer(network: PocketCNN, packed: Array) -> Tensor:
    network.eval()
    return torch.cat(
        [
            network(_unpacked(network, packed[i : i + BATCH_SIZE]))
            for i in range(0, len(packed), BATCH_SIZE)
        ]
    )


def _unpacked(network: PocketCNN, packed: Array) -> Tensor:
    bits = np.unpackbits(packed, axis=1, count=math.prod(network.grid_shape))
    return torch.from_numpy(bits).reshape(-1, *network.grid_shape).to(network.wide.weight.device)
