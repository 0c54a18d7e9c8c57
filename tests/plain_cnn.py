"""Table 1 as the papers print it: the reference for PocketCNN's tests and benchmarks."""

from torch import nn


def plain_cnn(edge, channels, outputs):
    return nn.Sequential(
        nn.Conv3d(channels, 64, 2, padding=1),
        nn.Conv3d(64, 128, 2, padding=1),
        nn.BatchNorm3d(128),
        nn.Conv3d(128, 128, 2),
        nn.ReLU(),
        nn.BatchNorm3d(128),
        nn.MaxPool3d(2),
        nn.Flatten(),
        nn.Linear(128 * ((edge + 1) // 2) ** 3, 128),
        nn.ReLU(),
        nn.Dropout(0.4),
        nn.Linear(128, 64),
        nn.BatchNorm1d(64),
        nn.ReLU(),
        nn.Linear(64, outputs),
    )
