"""`python -m othello_gp`."""

from othello_gp.commands.app import main

if __name__ == "__main__":
    main()
