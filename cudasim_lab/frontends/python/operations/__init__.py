"""What can be done with values, as IR: operators, indexing, iteration and merging."""
