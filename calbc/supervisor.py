"""The processes of `calbc serve`: started together, restarted if they die, and stopped together."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

_GRACE_SECONDS = 5
_RESTART_SECONDS = 2
# It reads from a pipe that closes when we end, even by `kill -9`, and then kills its whole process group.
_WATCHDOG = ["/bin/sh", "-c", "trap '' HUP; read line; kill -s KILL 0"]


class Supervisor:
    def __init__(self, listener: socket.socket, lock: int, queues: list[str], workers: int) -> None:
        """Every process inherits `lock`, the descriptor that keeps other servers out of the data folder."""
        # The socket is ours, so it stays open while gunicorn restarts.
        self._listener, self._lock = listener, lock
        web = ["gunicorn", "--config", "python:calbc.web_server", "--bind", f"fd://{listener.fileno()}"]
        worker = ["celery", "--quiet", "--app", "calbc.celery", "worker", "--pool", "solo"]
        worker += ["--loglevel", "warning"]
        self._commands = {
            "web server": [*web, "--graceful-timeout", "3", "--log-level", "warning"],
            **{
                f"{queue} worker {number}": [*worker, "--queues", queue, "--hostname", f"{queue}{number}"]
                for queue in queues
                for number in range(1, workers + 1)
            },
            "scheduler": ["calbc", "manage", "sweep"],
        }
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._started: dict[str, float] = {}
        self._start_watchdog()

    def keep_running(self) -> None:
        """Start each process that is not running."""
        if self._watchdog.poll() is not None:
            sys.stderr.write("The watchdog stopped; starting everything again.\n")
            self.close()
            self._start_watchdog()
        for name, command in self._commands.items():
            if process := self._processes.get(name):
                if process.poll() is None or time.monotonic() < self._started[name] + _RESTART_SECONDS:
                    continue
                sys.stderr.write(f"The {name} stopped with status {process.returncode}; starting it again.\n")
            self._started[name] = time.monotonic()
            self._start(name, command)

    def _start_watchdog(self) -> None:
        # The others join its group. So Ctrl-C reaches only us, and we stop them in good order.
        self._watchdog = subprocess.Popen(_WATCHDOG, stdin=subprocess.PIPE, process_group=0)

    def _start(self, name: str, command: list[str]) -> None:
        # A child inherits the mask. Without it, a terminal may stop a background group that writes to it.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTTOU])
        try:
            self._processes[name] = subprocess.Popen(
                # -P keeps files in the working folder from shadowing our modules.
                [sys.executable, "-P", "-m", *command],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[self._lock, self._listener.fileno()] if name == "web server" else [self._lock],
                process_group=self._watchdog.pid,
            )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def close(self) -> None:
        """A job that is cut off here is taken up again after the next start."""
        deadline = time.monotonic() + _GRACE_SECONDS
        with suppress(KeyboardInterrupt, subprocess.TimeoutExpired):
            for process in self._processes.values():
                process.terminate()
            for process in self._processes.values():
                process.wait(max(deadline - time.monotonic(), 0))
        with suppress(ProcessLookupError):
            os.killpg(self._watchdog.pid, signal.SIGKILL)
        self._watchdog.communicate()
        while self._processes:
            self._processes.popitem()[1].wait()
