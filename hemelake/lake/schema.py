"""Every table, declared once. docs/tables.md is generated from this file."""

from typing import NamedTuple


class Column(NamedTuple):
    name: str
    type: str  # DuckDB's name
    doc: str


class Table(NamedTuple):
    path: str  # in the lake; a table whose path has no suffix is a folder of shards
    key: tuple[str, ...]  # rows are stored in this order
    doc: str
    columns: tuple[Column, ...]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]


def _text(name: str, doc: str) -> Column:
    return Column(name, "VARCHAR", doc)


def _real(name: str, doc: str) -> Column:
    return Column(name, "DOUBLE", doc)


def _whole(name: str, doc: str) -> Column:
    return Column(name, "INTEGER", doc)


# fmt: off
_PDB_ID = _text("pdb_id", "`4hhb`; the long form only where no short one exists; for other files, the file's name")
_HEME_ID = _text("heme_id", "Entry, chain and residue number: `4hhb_A_142`")
_CHAIN = _text("chain", "The author's chain; empty if the file gives none")
_NUMBER = _whole("residue_number", "The author's residue number")
_DATASET = _text("dataset", "The dataset's name")
_TASK = _text("task", "`distortion`, `function-2` or `function-3`")
_SEQUENCE = _text("sequence", "One-letter sequence: as deposited, or of the modelled residues if the file lists none")
_FUNCTION = _text("function", "`OB` oxygen binding, `OR` oxidoreductase, `OB-OR` both, `ET` electron transfer, a rarer function by name, or `unclassified`")
_RULE = _text("function_rule", "`ec`, `go`, `keyword`, `description`, `none`, `dual-function` or `correction`")
_MOLECULE = (
    _text("description", "The molecule's name in the file"),
    _text("organism", "Source organism"),
)
_ENTRY = (
    _text("title", "The entry's title"),
    _text("method", "Experimental method; `SYNTHETIC` for generated examples"),
    _real("resolution", "Å; NULL if unknown"),
    Column("deposition_date", "DATE", "When the entry was deposited"),
    Column("release_date", "DATE", "First revision"),
    Column("revision_date", "DATE", "Latest revision"),
)
_MODES = (
    _real("saddling", "Å; positive when rings A and C are up"),
    _real("ruffling", "Å; positive when CHA and CHC are up"),
    _real("doming", "Å; positive when Fe and the nitrogens are up"),
    _real("waving_x", "Å; along Fe→NA"),
    _real("waving_y", "Å; along Fe→NB"),
    _real("propellering", "Å; positive when C1 and C2 of every ring are up"),
    _real("breathing", "Å; positive when the ring contracts"),
    _real("rotation", "Å; pivoting of the pyrroles in the plane"),
    _real("n_stretching", "Å; positive when rings A and C move towards Fe"),
    _real("meso_stretching", "Å; positive when CHA and CHC move away from Fe"),
    _real("translation_x", "Å; Fe and the nitrogens towards CHC"),
    _real("translation_y", "Å; Fe and the nitrogens towards CHD"),
)
_SITE = (
    _HEME_ID, _PDB_ID, _CHAIN, _NUMBER,
    _text("insertion_code", "NULL if there is none"),
    _text("comp_id", "The residue's code, such as `HEM`"),
    _text("heme_type", "`a`, `b`, `c`, `o` or `unknown`, from side chains and links"),
    _text("axial_ligands", "Residues within 3.1 Å of Fe, amino acids first, then by alphabet: `HIS-MET`, `HIS-HOH`; NULL if none"),
    _text("axial_kind", "`protein` if all are amino acids, `water` if the rest is water, else `other` or `none`"),
    _real("coverage", "Share of the heme's accessible surface that the asymmetric unit's protein buries, 0 to 1"),
    _real("cavity_volume", "Å³ within 8.5 Å of Fe, by POVME's rule, among the file's own heavy protein atoms"),
    _real("assembly_cavity_volume", "Å³; the same with the symmetry copies that complete a split pocket"),
    *_MODES,
    _real("fe_displacement", "Å; height of Fe over the mean plane of the 24 ring atoms"),
    _real("fe_n_distance", "Å; mean over the four pyrrole nitrogens"),
    _whole("n_thioethers", "Cysteines bonded to the vinyl groups"),
    _text("thioether_residues", "Those cysteines: `A:CYS14 A:CYS17`"),
    _real("propionate_a_torsion", "Degrees; C1A-C2A-CAA-CBA"),
    _text("propionate_a_side", "`up` or `down`: the face of the ring that CBA turns to"),
    _real("propionate_d_torsion", "Degrees; C4D-C3D-CAD-CBD"),
    _text("propionate_d_side", "`up` or `down`: the face of the ring that CBD turns to"),
    _text("host_chain", "The chain that gives an axial ligand, or else has most atoms on the heme"),
    _text("pocket_residues", "Amino acids within 4.5 Å of the heme; `A#2:` marks a symmetry copy"),
    _text("assembly", "`completed` if symmetry copies were added to the pocket, `stale operators` if they no longer fit the coordinates, else `not needed`"),
    _text("altloc", "The conformer that was measured; NULL if there is only one"),
    _real("occupancy", "Of that conformer"),
)
_SEQUENCE_GROUPS = (
    _text("sequence_id", "Digest of the host chain's sequence"),
    _text("cluster_100", "Shared by sequences that differ only by tags or trimmed ends"),
    _text("cluster_90", "Cluster at 90% identity, in CD-HIT's manner"),
    _text("cluster_30", "Single-linkage cluster at 30% identity"),
    _text("family", "Group of homologues, from sequences and Pfam"),
)
_PREDICTION = (
    _TASK, _HEME_ID,
    _text("target", "A mode, or `OB`, `OR` or `ET`"),
    _real("observed", "Å, or 1 or 0 for a function"),
    _real("predicted", "Å, or a probability"),
)

# What `measure` reports: the columns of `hemes` that follow from the structure alone.
MEASURED = (*_SITE, *_ENTRY, *_MOLECULE)

TABLES = {
    "hemes": Table("tables/hemes.parquet", ("heme_id",), "One row for each heme.", (
        *MEASURED, _FUNCTION, _RULE,
        _text("uniprot", "The host chain's UniProt accessions"),
        _text("ec", "The host chain's EC numbers"),
        _text("pfam", "The host chain's Pfam families"),
        *_SEQUENCE_GROUPS,
    )),
    "entries": Table("ingest/entries.parquet", ("pdb_id",), "One row for each entry with a heme.", (
        _PDB_ID, *_ENTRY, _text("keywords", "The file's keywords"),
    )),
    "chains": Table("ingest/chains.parquet", ("pdb_id", "chain"), "One row for each protein chain.", (
        _PDB_ID, _CHAIN, *_MOLECULE,
        _text("mutation", "The file's note of mutations"),
        _text("file_ec", "EC numbers in the file"),
        _text("file_uniprot", "UniProt accessions in the file"),
        _SEQUENCE,
        _text("binding_segment", "For a host chain, the modelled sequence from its first heme contact to its last, with 30 residues either side"),
    )),
    "ligands": Table("ingest/ligands.parquet", ("heme_id", "residue"), "One row for each axial ligand.", (
        _HEME_ID, _PDB_ID, _CHAIN,
        _text("residue", "`A:HIS93`"),
        _text("residue_name", "`HIS`"),
        _text("atom_name", "The atom nearest to Fe"),
        _text("kind", "`protein`, `water` or `other`"),
        _real("distance", "Å from Fe"),
        _text("side", "`up` or `down`"),
    )),
    "labels": Table("tables/labels.parquet", ("heme_id",), "Each heme's function and why.", (
        _HEME_ID, _PDB_ID, _FUNCTION, _RULE,
        _text("evidence", "What the rule matched, on which chain, and its source"),
    )),
    "sequences": Table("tables/sequences.parquet", ("sequence_id",), "Distinct host sequences. A group is named after one of its members.", (
        *_SEQUENCE_GROUPS, _SEQUENCE,
    )),
    "dataset_members": Table("tables/dataset_members.parquet", ("dataset", "heme_id"), "Datasets and their folds, numbered 0 to 4.", (
        _DATASET, _HEME_ID,
        Column("is_scored", "BOOLEAN", "True for the hemes of one chain per sequence; scores count only these"),
        _text("random_group", "Hemes that stay together in random folds"),
        _whole("random_fold", "Random folds"),
        _whole("cluster_fold", "30%-identity clusters held out"),
        _whole("family_fold", "Whole families held out"),
    )),
    "funnels": Table("tables/funnels.parquet", ("dataset", "step"), "What is left after each step of a dataset's selection.", (
        _DATASET,
        _whole("step", "From 0"),
        _text("description", "What the step keeps"),
        _whole("n_hemes", "Hemes left"),
        _whole("n_entries", "Entries left"),
    )),
    "rejects": Table("ingest/rejects.parquet", ("pdb_id", "heme_id", "file", "reason"), "What was left out, and why.", (
        _PDB_ID,
        _text("heme_id", "NULL if the whole file was left out"),
        _text("file", "The file's name in the source"),
        _text("stage", "`source` or `extraction`"),
        _text("reason", "The cause"),
    )),
    "removed": Table("ingest/removed.parquet", ("pdb_id",), "Entries that were in the lake and have left the source.", (
        _PDB_ID, _text("superseded_by", "Successors, where the wwPDB names any"),
    )),
    "annotations": Table("ingest/annotations.parquet", ("pdb_id", "chain", "kind", "value"), "What SIFTS and PDBj Mine say about the entries.", (
        _PDB_ID,
        _text("chain", "The author's chain; NULL for the whole entry"),
        _text("kind", "`ec`, `go`, `uniprot`, `pfam`, `keyword` or `description`"),
        _text("value", "The annotation"),
        _text("source", "The table or file that it came from"),
    )),
    "go_terms": Table("ingest/go_terms.parquet", ("go_id", "function"), "The GO terms that count towards each function.", (
        _text("go_id", "`GO:0019825`"), _FUNCTION, _text("release", "The ontology's version"),
    )),
    "files": Table("ingest/files.parquet", ("pdb_id",), "The files that were read.", (
        _PDB_ID, _text("file", "The file's name in the source"), _text("sha256", "Of its bytes"),
    )),
    "sites": Table("ingest/sites.parquet", ("heme_id",), "The geometric columns of `hemes`, before labels are joined.", _SITE),
    "shapes": Table("ingest/shapes.parquet", ("heme_id",), "Each heme's cavity and skeleton.", (
        _HEME_ID, _PDB_ID,
        Column("cavity_bits", "BLOB", "`np.packbits` of one bit for each of the 2,553 lattice points; 1 is free"),
        Column("skeleton", "DOUBLE[]", "Å; x, y, z of the 25 skeleton atoms in the heme frame"),
    )),
    "pocket_atoms": Table("ingest/pocket_atoms", ("heme_id",), "Heavy atoms in the 26 Å cube around each heme, without that heme.", (
        _HEME_ID, _PDB_ID,
        *(Column(axis, "FLOAT", "Å, in the heme frame") for axis in "xyz"),
        Column("element", "UTINYINT", "Atomic number"),
        Column("kind", "UTINYINT", "0 protein, 1 water, 2 ligand, 3 another heme"),
        _text("atom_name", "`NE2`"),
        _text("residue_name", "`HIS`"),
        _CHAIN, _NUMBER,
        _text("insertion_code", "Empty if there is none"),
        Column("symmetry_copy", "SMALLINT", "0 in the asymmetric unit"),
    )),
    "voxels": Table("shards", ("heme_id",), "The papers' voxel grids.", (
        _HEME_ID,
        *(Column(f"edge_{edge}", "BLOB", f"`np.packbits` of a (4, {edge}, {edge}, {edge}) grid: C, N, O, S by x, y, z") for edge in (17, 20, 24)),
    )),
}

# Models come after the snapshot that they learn from, so their results lie beside the snapshots.
RESULT_TABLES = {
    "predictions": Table("results/predictions", ("split", "heme_id", "target"), "Out-of-fold predictions of every training run.", (
        _text("run_id", "The MLflow run"),
        _text("model", "The model's name"),
        _DATASET,
        _text("split", "`random`, `cluster` or `family`"),
        _whole("fold", "The fold that held the heme out"),
        *_PREDICTION,
    )),
    "live_scores": Table("results/live_scores", ("task", "heme_id", "target"), "The champions' predictions for entries that arrived after their training.", (
        _text("snapshot", "The snapshot that brought the entry"),
        _whole("model_version", "The champion at that time"),
        Column("is_new_sequence", "BOOLEAN", "True if the champion had trained on no heme with this sequence"),
        *_PREDICTION,
    )),
}
# fmt: on

ALL_TABLES = TABLES | RESULT_TABLES
