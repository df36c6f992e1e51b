"""`python -m streamminer`."""

import sys

from streamminer.cli import main

if __name__ == "__main__":
    sys.exit(main())
