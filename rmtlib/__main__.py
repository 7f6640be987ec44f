"""``python -m rmtlib``."""

import sys

from rmtlib.cli import main

sys.exit(main())
