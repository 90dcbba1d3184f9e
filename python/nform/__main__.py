"""The command line, for those who installed nform with pip."""

import os
import sys
from typing import NoReturn

from ._engine import ENGINE


def main() -> NoReturn:
    os.execv(ENGINE, ["nform", *sys.argv[1:]])


if __name__ == "__main__":
    main()
