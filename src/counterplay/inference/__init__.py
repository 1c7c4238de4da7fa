"""Effects, abduction, and testing the graph by intervention."""
