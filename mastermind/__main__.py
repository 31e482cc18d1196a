"""`python -m mastermind`."""

from mastermind.commands.app import main

if __name__ == "__main__":
    main()
