"""What each operation does to a warp's registers and to memory."""
