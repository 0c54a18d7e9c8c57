"""The twelve distortion modes."""

from hemelake.features.distortion import MODES, mode_operations
from hemelake.train.task import Regression

TASK = Regression("distortion", MODES, symmetry=mode_operations)
