"""One exercise: its declaration, the trials of an answer, and the verdict."""
