"""One file for each task, named after it and defining `TASK`."""
