"""Arrays on the device, and the host memory that a GPU can reach."""
