"""Prefect flows over the plain steps of `etl` and `train`, and the servers that they need."""
