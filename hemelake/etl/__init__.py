"""From sources to tables: structures, annotations, labels and datasets."""
