"""Every experiment. Equal recipes share their trained folds."""

from hemelake.train.papers import cavities, tables
from hemelake.train.papers.experiment import Arm, Experiment
from hemelake.train.recipe import Recipe
from hemelake.train.task import Labels

_MAIN = {"saddling": "0.62 ± 0.05", "ruffling": "0.50 ± 0.09", "doming": "0.46 ± 0.15"}
_ONE_CHANNEL = {"saddling": "0.63 ± 0.07", "ruffling": "0.39 ± 0.10", "doming": "0.43 ± 0.17"}
_BY_IDENTITY = {
    "-25": "0.923 ± 0.069",
    "-60": "0.934 ± 0.089",
    "-80": "0.974 ± 0.022",
    "": "0.990 ± 0.011",
}
_SINGLE_FUNCTION = "hemelake.train.papers.catalogue:OB_OR_OR"

OB_OR_OR = Labels("function-2-single", ("OB", "OR"), is_multi_label=False)


def _mode(mode: str | None, dataset: str = "distortion-paper", **options: object) -> Recipe:
    return Recipe(task="distortion", model="cnn", dataset=dataset, target=mode, options=options)


def _function(task: str, culling: str = "", **options: object) -> Recipe:
    return Recipe(task=task, model="cnn", dataset=f"function-paper{culling}", options=options)


def _champion(task: str, dataset: str) -> Recipe:
    return Recipe(task=task, dataset=dataset, extra_dataset="broad")


_TABLE_2 = [Arm(mode, _mode(mode), paper=figure) for mode, figure in _MAIN.items()]
_TWO_LABELS = Arm("two labels", _function("function-2"), paper="0.959 ± 0.021")
_THREE_LABELS = Arm("three labels", _function("function-3"), paper="0.895 ± 0.031")
_SCORES, _CLASSES = [tables.scores], [tables.scores, tables.by_class]

EXPERIMENTS = [
    Experiment(
        "distortion-all-modes",
        "One model for the 12 modes, edge 20",
        [Arm("12 modes", _mode(None, edge=20))],
        _SCORES,
    ),
    Experiment(
        "distortion-edges",
        "Single modes at edges 17, 20 and 24 (Figure 3b)",
        [
            Arm(f"edge {edge}", _mode(mode, edge=edge))
            for mode in (*_MAIN, "waving_y")
            for edge in (17, 20, 24)
        ],
        _SCORES,
    ),
    Experiment(
        "distortion-main",
        "Three modes at edge 24, and error by heme type, function and size (Tables 2, 3)",
        _TABLE_2,
        [tables.scores, tables.errors_by_group],
    ),
    Experiment(
        "distortion-discarding",
        "Outside and inside discarding (Figure 4)",
        _TABLE_2,
        [tables.discarding],
    ),
    Experiment(
        "distortion-one-channel",
        "All elements in one channel (Table 4)",
        [Arm(mode, _mode(mode, channels=1), paper=figure) for mode, figure in _ONE_CHANNEL.items()],
        _SCORES,
    ),
    Experiment(
        "cavity-similarity",
        "Cavity Tanimoto against heme RMSD (Figure 5a)",
        survey=cavities.similarity_against_rmsd,
    ),
    Experiment(
        "cavity-clusters",
        "PCA in 15, 25 and 35 cavity clusters, against the modes (Figure 5b)",
        survey=cavities.clusters_and_modes,
    ),
    Experiment(
        "cavity-sequence-clusters",
        "Cavity dispersion in the ten largest 90% clusters (Table 5)",
        survey=cavities.dispersion_by_sequence,
    ),
    Experiment(
        "function-two-labels",
        "OB and OR, with the misclassified entries (Tables 2, 3)",
        [_TWO_LABELS],
        [*_CLASSES, tables.dual_function, tables.misclassified],
    ),
    Experiment("function-three-labels", "OB, OR and ET (Table 4)", [_THREE_LABELS], _CLASSES),
    Experiment(
        "function-discarding",
        "Discarding at 99.99 and 25% identity (Figure 3)",
        [_TWO_LABELS._replace(label="99.99%"), Arm("25%", _function(_SINGLE_FUNCTION, "-25"))],
        [tables.discarding],
    ),
    Experiment(
        "function-edge-17",
        "Two labels at edge 17",
        [Arm("edge 17", _function("function-2", edge=17), paper="0.959 ± 0.024")],
        _CLASSES,
    ),
    Experiment(
        "function-identity",
        "OB against OR at 25, 60, 80 and 99.99% identity (Table 5)",
        [
            Arm(f"{culling[1:] or 99.99}%", _function(_SINGLE_FUNCTION, culling), paper=figure)
            for culling, figure in _BY_IDENTITY.items()
        ],
        _CLASSES,
    ),
    Experiment(
        "function-three-labels-25",
        "Three labels at 25% identity",
        [Arm("25%", _function("function-3", "-25"), paper="0.767 ± 0.083")],
        _CLASSES,
    ),
    Experiment(
        "cavity-functions",
        "Cavity dispersion by function (Table 6)",
        survey=cavities.dispersion_by_function,
    ),
    Experiment(
        "beyond-champions",
        "The CNN and the default model on the same random folds",
        [
            *(arm._replace(label="CNN") for arm in (*_TABLE_2, _TWO_LABELS, _THREE_LABELS)),
            Arm("kernel", _champion("distortion", "distortion-paper")),
            *(
                Arm("kernel", _champion(task, "function-paper"))
                for task in ("function-2", "function-3")
            ),
        ],
        [tables.side_by_side],
    ),
    Experiment(
        "beyond-families",
        "The same with whole families held out",
        [
            *(Arm("CNN", arm.recipe, "family") for arm in (*_TABLE_2, _THREE_LABELS)),
            Arm("kernel", _champion("distortion", "distortion-paper"), "family"),
            Arm("kernel", _champion("function-3", "function-paper"), "family"),
        ],
        [tables.side_by_side],
    ),
    Experiment(
        "beyond-noise",
        "Coordinate noise as augmentation",
        [Arm(f"noise {noise} Å", _mode(None, edge=20, noise=noise)) for noise in (0, 0.3)],
        _SCORES,
    ),
    Experiment(
        "beyond-ligands",
        "Small ligands as input, on every usable heme",
        [
            Arm(label, _mode(None, "broad", edge=17, ligands=ligands))
            for label, ligands in (("protein", False), ("with ligands", True))
        ],
        _SCORES,
    ),
]
