"""Each process's peak memory while a real server, and then the command, runs a whole round. Linux only."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import psutil

from harmonizer.round_folder import RoundFolder

_CALBC = [sys.executable, "-m", "calbc"]


def peak_mib(pid: int) -> float:
    """The kernel's own high-water mark, which no short spike can slip past."""
    found = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


def _role(process: psutil.Process) -> str:
    arguments = process.cmdline()
    if "--queues" in arguments:
        return f"worker, {arguments[arguments.index('--queues') + 1]} queue"
    return "web" if "gunicorn" in arguments else "scheduler" if "sweep" in arguments else "calbc serve"


def _server(round: RoundFolder, scratch: Path) -> dict[str, float]:
    command = [*_CALBC, "serve", "--port", "0", "--demo", str(round.corpus.parent)]
    environment = os.environ | {"CALBC_DATA_DIR": str(scratch / "server")}
    start, peaks, said = time.perf_counter(), dict[str, float](), ""
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            for line in server.stdout or ():
                said += line
                if "is running at" in line:
                    break
            if f"with {len(round.runs)} reports" not in said:
                raise SystemExit(f"The round did not finish:\n{said}")
            print(f"\nThe server ran the round in {time.perf_counter() - start:.0f} s.")
            for process in (psutil.Process(server.pid), *psutil.Process(server.pid).children(recursive=True)):
                peaks[_role(process)] = max(peaks.get(_role(process), 0), peak_mib(process.pid))
        finally:
            server.terminate()
    return peaks


def _command(round: RoundFolder, scratch: Path) -> float:
    files = ["--runs", str(round.corpus.parent / "runs"), "--corpus", str(round.corpus)]
    peak = 0.0
    command = [*_CALBC, "harmonize", *files, "-o", str(scratch / "silver.xml.gz")]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, peak_mib(process.pid))
            time.sleep(0.05)
    if process.returncode:
        raise SystemExit("calbc harmonize failed.")
    return peak


def measure(round: RoundFolder, scratch: Path) -> float:
    """Print each peak, and return the highest in MiB."""
    peaks = _server(round, scratch) | {"calbc harmonize": _command(round, scratch)}
    print(f"{'Peak resident memory':42}{'MiB':>8}")
    for name, peak in peaks.items():
        print(f"{name:42}{peak:8.0f}")
    return max(peaks.values())
