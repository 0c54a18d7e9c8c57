"""Where structures and annotations come from: PDBj, a folder, or the built-in example."""
