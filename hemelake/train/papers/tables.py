"""The papers' tables of model results. As there, a score is a mean and deviation over the folds."""

from typing import cast

import numpy as np
import pandas as pd

from hemelake.train.out_of_fold import OutOfFold
from hemelake.train.papers.experiment import Results, Tables
from hemelake.train.plots import confusion
from hemelake.train.task import Labels

_SIZES = [0, 0.1, 0.2, 0.4, 0.8, np.inf]


def _over_folds(result: OutOfFold) -> pd.DataFrame:
    return pd.DataFrame([part.scores() for part in result.by_fold().values()])


def _spread(folds: pd.DataFrame, name: str) -> str | None:
    return f"{folds[name].mean():.3f} ± {folds[name].std(ddof=0):.3f}" if name in folds else None


def scores(results: Results) -> Tables:
    rows = []
    for arm, result in results:
        folds, common = _over_folds(result), {"model": arm.label, "n_test": len(result.hemes)}
        if isinstance(result.task, Labels):
            rows.append(common | {"s_acc": _spread(folds, "accuracy"), "paper": arm.paper})
        else:
            rows += [
                common
                | {"mode": mode}
                | {kind: _spread(folds, f"{kind}_{mode}") for kind in ("r2", "rmse", "correlation")}
                | {"paper_r2": arm.paper}
                for mode in result.task.targets
            ]
    return {"scores": pd.DataFrame(rows).dropna(axis=1, how="all")}


def errors_by_group(results: Results) -> Tables:
    errors = pd.concat(
        result.hemes.assign(
            mode=arm.label,
            square=((result.observed - result.predicted) ** 2)[:, 0],
            size=pd.cut(np.abs(result.observed[:, 0]), _SIZES, right=False).astype(str),
        )
        for arm, result in results
    )
    return {
        f"rmse by {column}": errors.groupby(["mode", column], sort=True)
        .square.agg(n_test="size", rmse=lambda squares: np.sqrt(squares.mean()))
        .reset_index()
        for column in ("heme_type", "function", "size")
    }


def discarding(results: Results) -> Tables:
    rows = []
    for arm, result in results:
        for side, r in ((side, r) for side in ("outside", "inside") for r in range(12)):
            by_fold = [
                result.task.scores(part.observed, part.extras[side][:, r])
                for part in result.by_fold().values()
            ]
            volume = (24 - 2 * r) ** 3 if side == "outside" else 24**3 - (2 * r) ** 3
            score = pd.DataFrame(by_fold)[result.task.headline[0]].mean()
            rows.append(
                {
                    "discarding": side,
                    "r": r,
                    "volume_left": volume,
                    "model": arm.label,
                    "score": score,
                }
            )
    table = pd.DataFrame(rows).pivot_table(
        "score", ["discarding", "r", "volume_left"], "model", sort=False
    )
    return {"discarding": table.reset_index()}


def by_class(results: Results) -> Tables:
    tables, rows = {}, []
    for arm, result in results:
        matrix, folds = (
            confusion(cast(Labels, result.task), result.observed, result.predicted),
            _over_folds(result),
        )
        tables[f"confusion, {arm.label}"] = matrix.reindex(
            columns=matrix.columns.union(["Others"], sort=False), fill_value=0
        ).reset_index()
        rows += [
            {"model": arm.label, "class": name, "n_test": count}
            | {
                kind: _spread(folds, f"{kind}_{name}")
                for kind in ("accuracy", "recall", "precision", "specificity")
            }
            for name, count in matrix.sum(axis=1).items()
        ]
    return tables | {"by class": pd.DataFrame(rows)}


def _with_guesses(result: OutOfFold) -> pd.DataFrame:
    return result.hemes.assign(predicted=cast(Labels, result.task).classes(result.predicted))


def named(hemes: pd.DataFrame, word: str) -> pd.Series:
    return hemes.description.fillna("").str.contains(word, case=False)


def dual_function(results: Results) -> Tables:
    dual = _with_guesses(results[0][1]).query("function == 'OB-OR'")
    groups = {
        "dehaloperoxidase": (dual[~named(dual, "myoglobin")], "9 of 9"),
        "dual-function myoglobin": (dual[named(dual, "myoglobin")], "11 of 26"),
    }
    rows = [
        {
            "group": name,
            "recalled": f"{(hemes.predicted == 'OB-OR').sum()} of {len(hemes)}"
            if len(hemes)
            else "no samples",
            "paper": paper,
        }
        for name, (hemes, paper) in groups.items()
    ]
    return {"dual function": pd.DataFrame(rows)}


def misclassified(results: Results) -> Tables:
    wrong = _with_guesses(results[0][1]).query("function != predicted")
    return {
        "misclassified": wrong[["heme_id", "description", "function", "function_rule", "predicted"]]
    }


def side_by_side(results: Results) -> Tables:
    """Pooled scores on the hemes that every model of a task was tested on."""
    rows = []
    for arm, result in results:
        for other_arm, other in results:
            if other_arm.recipe.task == arm.recipe.task:
                result = result.among(other)
        result = result.scorable()
        rows += [
            {
                "task": arm.recipe.task,
                "score": name,
                "n_test": len(result.hemes),
                "model": arm.label,
                "value": value,
            }
            for name, value in result.headline().items()
        ]
    return {
        "side by side": pd.DataFrame(rows)
        .pivot_table("value", ["task", "score", "n_test"], "model", sort=False)
        .reset_index()
    }
