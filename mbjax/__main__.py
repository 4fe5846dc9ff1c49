"""`python -m mbjax` is the `mbjax` command."""

from mbjax.cli.main import main

if __name__ == "__main__":
    main()
