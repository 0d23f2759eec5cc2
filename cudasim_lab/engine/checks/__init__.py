"""What watches a launch: the checks, the counters and the trace."""
