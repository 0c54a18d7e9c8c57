"""Oxygen binding, oxidoreductase, or both."""

from hemelake.train.task import Labels

TASK = Labels("function-2", ("OB", "OR"), ("random", "cluster", "family"), suffix="_2")
