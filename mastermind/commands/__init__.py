"""The command line. Its modules import numpy and the like only when a command runs."""
