# This lake's settings. hemelake's docs/settings.md lists them all, with their defaults.

# Your own datasets: a name, and a SQL condition on `hemes` or a query that gives `heme_id`.
datasets:
  # sharp-c: heme_type = 'c' AND resolution <= 1.8

# What `hemelake run` trains for each task.
training:
  model: kernel
  dataset: broad
  seed: 0
