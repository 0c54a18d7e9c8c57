"""Questions about a user's own structures, answered by the functions that built the lake."""
