"""Settings for a process that is a command's own. The library leaves its caller's as they are."""

import ctypes
import os
import platform

# glibc's names for two settings of its allocator.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_LARGEST_REUSED = 2**25  # Bytes, the most that glibc allows.
_MOST_KEPT_FREE = 2**28


def tune() -> None:
    """Waste less processor time. It must be called before NumPy is imported."""
    # OpenBLAS's idle threads spin for about 2 to this power of cycles, by default far more.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    if platform.libc_ver()[0] == "glibc":
        # Otherwise each temporary matrix is handed back to the system, and faulted in again.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, _LARGEST_REUSED)
        libc.mallopt(_M_TRIM_THRESHOLD, _MOST_KEPT_FREE)
