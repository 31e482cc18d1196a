"""Files of games. Each format splits a file into `entries`; `files` reads and writes them all."""
