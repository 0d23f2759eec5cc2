"""A class: who submitted what, and each student's mark."""
