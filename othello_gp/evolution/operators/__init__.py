"""How trees are made and changed: growth, crossover, mutation, breeding and tuning."""
