"""What the engine knows about a launch, and the memory that holds it."""
