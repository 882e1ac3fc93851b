"""A large network on a CPU can spend a fifth of its time asking the system for fresh pages."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from glibc's malloc.h


def reuse_freed_memory() -> None:
    """Make glibc keep freed tensors' pages for the next ones, from now on, in this process."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
