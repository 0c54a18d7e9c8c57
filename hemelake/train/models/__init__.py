"""One file for each model, named after it and defining `MODEL`."""
