"""The walk over a kernel's syntax tree, from expressions up to the whole kernel."""
