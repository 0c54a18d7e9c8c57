"""Figures of distortion: across the lake, and of one ring."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from hemelake.features.distortion import MODES, displacements
from hemelake.features.geometry import Array
from hemelake.features.skeleton import ATOM_NAMES, MESO_CARBONS, NITROGENS, REFERENCE, RING_BONDS

MAIN_MODES = list(MODES[:3])
_BLUE, _RED = "#3b6ea5", "#b3382c"


def distortion_by(hemes: pd.DataFrame, column: str) -> Figure:
    """The size of each main mode, in the six largest groups."""
    counts = hemes[column].value_counts().head(6)
    figure = Figure((9.5, 2.6), layout="constrained")
    for axes, mode in zip(figure.subplots(1, 3, sharey=True), MAIN_MODES, strict=True):
        sizes = [hemes[mode][hemes[column] == group].abs() for group in counts.index]
        axes.boxplot(
            sizes,
            orientation="horizontal",
            widths=0.6,
            flierprops={"markersize": 2},
            medianprops={"color": _RED},
        )
        axes.set_yticks(
            range(1, len(counts) + 1), [f"{group} ({count})" for group, count in counts.items()]
        )
        axes.set(xlabel=f"|{mode}|, Å", ylim=(len(counts) + 0.6, 0.4))
    return figure


def out_of_plane(skeleton: Array) -> Figure:
    """The ring cut open at CHA and unrolled, with each atom's height over the mean plane."""
    heights = displacements(skeleton)[:, 2]
    heights = heights - heights[1:].mean()
    angles = (np.degrees(np.arctan2(REFERENCE[:, 1], REFERENCE[:, 0])) + 45.001) % 360
    figure = Figure((5.2, 3.2), layout="constrained")
    axes = figure.subplots()
    for bond in RING_BONDS:
        x = np.where((np.ptp(angles[bond]) > 180) & (angles[bond] < 1), 360, angles[bond])
        axes.plot(x, heights[bond], color="grey", linewidth=1, zorder=1)
    colours = np.where(np.isin(np.arange(len(heights)), NITROGENS), _BLUE, "black")
    axes.scatter(
        [*angles[1:], 360],
        [*heights[1:], heights[MESO_CARBONS[0]]],
        c=[*colours[1:], "black"],
        s=22,
        zorder=2,
    )
    axes.axhline(heights[0], color=_RED, linestyle="--", linewidth=1, label="Fe")
    axes.axhline(0, color="lightgrey", linewidth=0.8, zorder=0)
    marked = [*MESO_CARBONS, *NITROGENS]
    axes.set_xticks(angles[marked], [ATOM_NAMES[atom] for atom in marked])
    reach = max(0.3, 1.2 * np.abs(heights).max())
    axes.set(ylabel="out of plane, Å", ylim=(-reach, reach))
    axes.legend(frameon=False)
    return figure


def among_known(known: pd.DataFrame, row: dict[str, Any]) -> Figure:
    figure = Figure((9.5, 2.2), layout="constrained")
    for axes, name in zip(figure.subplots(1, 4), [*MAIN_MODES, "cavity_volume"], strict=True):
        values, own = known[name].abs(), abs(row[name])
        axes.hist(values, bins=40, color=_BLUE, alpha=0.6)
        axes.axvline(own, color=_RED)
        axes.set(xlabel=f"|{name}|, Å" if name in MODES else "cavity volume, Å³", yticks=[])
        axes.set_title(f"above {(values < own).mean():.0%} of the lake", fontsize=10)
    return figure
