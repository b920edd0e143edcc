"""End at once when told to, as by default, but leave nothing half written."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from portdep.io.drafts import discard_drafts

# What a scheduler or `kill` sends, and what a closing terminal sends. Windows lacks the second.
_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_SIGNAL_STATUS = 128  # Shells report a signal as this plus its number.
_STANDARD_ERROR = 2
_SHOW_CURSOR = b"\x1b[?25h"  # A progress bar hides it.


def _terminate(number: int, _frame: object) -> None:
    # An exception would not do: a library can swallow it, or wait for kernels on its way out.
    discard_drafts()
    with suppress(OSError):
        if os.isatty(_STANDARD_ERROR):
            os.write(_STANDARD_ERROR, _SHOW_CURSOR)
        os.write(_STANDARD_ERROR, b"portdep: Terminated.\n")
    os._exit(_SIGNAL_STATUS + number)


@contextmanager
def clean_termination() -> Iterator[None]:
    """Handle those signals inside the block. One that is ignored, as under nohup, stays so."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():  # No other may set a handler.
            for number in _SIGNALS:
                if signal.getsignal(number) == signal.SIG_DFL:
                    signal.signal(number, _terminate)
                    stack.callback(signal.signal, number, signal.SIG_DFL)
        yield
