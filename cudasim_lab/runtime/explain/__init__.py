"""From what went wrong to findings, in the words of the kernel's language."""
