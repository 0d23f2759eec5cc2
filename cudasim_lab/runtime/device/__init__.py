"""The simulated GPUs: memory, contexts, streams, events and the timeline."""
