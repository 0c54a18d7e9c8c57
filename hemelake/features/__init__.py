"""Pure geometry: arrays in, arrays out. Lengths are in Å."""

# Raise this when the same structure gives a model different inputs: registered models check it.
FEATURE_VERSION = 1
