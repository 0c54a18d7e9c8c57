"""As `function-2`, with electron transfer."""

from hemelake.train.task import Labels

TASK = Labels("function-3", ("OB", "OR", "ET"), ("random", "cluster", "family"))
