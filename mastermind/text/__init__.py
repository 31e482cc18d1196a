"""Codes and games as people read and write them."""
