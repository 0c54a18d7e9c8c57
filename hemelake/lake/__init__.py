"""A lake on disk: its layout, schemas, settings, snapshots and SQL."""
