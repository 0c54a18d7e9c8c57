"""Figures of out-of-fold predictions, for MLflow and the report."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from hemelake.features.geometry import Array
from hemelake.train.task import Labels, Task


def confusion(task: Labels, observed: Array, predicted: Array) -> pd.DataFrame:
    """Counts, with a row for each observed class."""
    table = pd.crosstab(
        task.classes(observed),
        task.classes(predicted),
        rownames=["observed"],
        colnames=["predicted"],
    )
    return table.reindex(columns=list(dict.fromkeys([*table.index, *table.columns])), fill_value=0)


def fit_figure(task: Task, observed: Array, predicted: Array, title: str) -> Figure:
    if isinstance(task, Labels):
        figure = _confusion_figure(confusion(task, observed, predicted))
    else:
        figure = _scatter_figure(task, observed, predicted)
    figure.suptitle(title, fontsize=11)
    return figure


def _confusion_figure(table: pd.DataFrame) -> Figure:
    figure = Figure((4, 3.2), layout="constrained")
    axes = figure.subplots()
    shares = table.div(table.sum(axis=1), axis=0).to_numpy()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(table.to_numpy()):
        colour = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column, row, count, ha="center", va="center", color=colour)
    axes.set_xticks(range(table.shape[1]), table.columns)
    axes.set_yticks(range(len(table)), table.index)
    axes.set(xlabel="predicted", ylabel="observed")
    return figure


def _scatter_figure(task: Task, observed: Array, predicted: Array) -> Figure:
    shown, scores = task.targets[:3], task.scores(observed, predicted)
    figure = Figure((3.1 * len(shown), 3.3), layout="constrained")
    for i, axes in enumerate(figure.subplots(1, len(shown), squeeze=False)[0]):
        axes.scatter(observed[:, i], predicted[:, i], s=9, alpha=0.5, linewidths=0, rasterized=True)
        axes.axline((observed[:, i].mean(),) * 2, slope=1, color="grey", linewidth=0.8)
        r2 = scores.get(f"r2_{shown[i]}", np.nan)
        axes.set(xlabel="observed", ylabel="predicted", title=f"{shown[i]}, R² {r2:.2f}")
    return figure
