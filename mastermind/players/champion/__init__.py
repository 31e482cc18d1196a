"""The player `champion`: it samples the codes that fit, then evolves the guess that splits them."""
