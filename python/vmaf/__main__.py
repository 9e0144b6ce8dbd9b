"""The `vmaf` command."""

import signal
import sys

from . import _vmaf


def main() -> None:
    # Python's own handler would run only once the command had finished.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_vmaf.main(["vmaf", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
