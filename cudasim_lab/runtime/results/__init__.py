"""What is known about a launch once it has run."""
