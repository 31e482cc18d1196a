"""The command line. `app` declares the commands, and imports their work only when they run."""
