"""``python -m portdep``, for when pip's script folder is not on the PATH."""

from portdep.cli import main

if __name__ == "__main__":
    main()
