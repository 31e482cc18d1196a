"""The game itself: bitboards for kernels, and `Board` for people."""
