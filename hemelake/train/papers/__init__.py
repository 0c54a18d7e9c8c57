"""The experiments of both papers, as data over `Study.cross_validate`."""
