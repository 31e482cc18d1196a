"""Studies of n-tuple networks: evolve the shapes, then let the winner learn at length."""
