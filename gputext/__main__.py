"""`python -m gputext` is the `gputext` command."""

from gputext.cli import main

if __name__ == "__main__":
    main()
