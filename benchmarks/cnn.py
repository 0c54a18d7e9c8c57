"""PocketCNN beside the fastest plain PyTorch form: channels-last, with fused Adam."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from torch import nn
from torch.utils.data import DataLoader, Subset

from benchmarks.timing import medians, show
from hemelake.train import PocketCNN, VoxelDataset
from tests.plain_cnn import plain_cnn


def main(corpus: Path, lake: Path) -> None:
    pockets = Subset(VoxelDataset(lake, dataset="distortion-paper"), range(0, 192, 2))
    grids, targets = next(iter(DataLoader(pockets, 32)))
    networks = {
        "plain": plain_cnn(24, 4, 12).to(memory_format=torch.channels_last_3d),
        "hemelake": PocketCNN(24, 4, 12),
    }
    layouts = {"plain": torch.channels_last_3d, "hemelake": torch.contiguous_format}
    optimisers = {
        name: torch.optim.Adam(network.parameters(), 0.01, fused=True)
        for name, network in networks.items()
    }

    def step(name: str, batch: torch.Tensor = grids, wanted: torch.Tensor = targets) -> None:
        optimisers[name].zero_grad()
        nn.functional.mse_loss(
            networks[name].train()(batch.contiguous(memory_format=layouts[name])), wanted
        ).backward()
        optimisers[name].step()

    def epoch(name: str) -> None:
        for batch in DataLoader(pockets, 32, shuffle=True):
            step(name, *batch)

    @torch.no_grad()
    def infer(name: str) -> None:
        networks[name].eval()(grids.contiguous(memory_format=layouts[name]))

    print(f"{torch.get_num_threads()} threads, {grids.mean():.1%} of voxels occupied")
    works: list[tuple[str, Callable[[str], None], int]] = [
        ("step of 32", step, 3),
        ("inference of 32", infer, 3),
        ("epoch of 96, loaded", epoch, 1),
    ]
    for label, work, repeats in works:
        contenders = {name: partial(work, name) for name in networks}
        show(label, medians(contenders, repeats, warm_up=repeats > 1), "hemelake")
