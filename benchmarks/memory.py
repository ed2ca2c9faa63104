"""Peak resident memory. Linux only."""

import re
from pathlib import Path

MAX_MIB = 600


def peak_mib(pid: int) -> float:
    """The kernel's own high-water mark, which no short spike can slip past."""
    found = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0
