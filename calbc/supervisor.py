"""The processes of `calbc serve`: started together, restarted if they die, and stopped together."""

import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from types import TracebackType

_GRACE_SECONDS = 5
_RESTART_SECONDS = 2


class Supervisor:
    def __init__(self, listener: socket.socket, queues: list[str], workers: int) -> None:
        # The socket is ours, so it stays open while gunicorn restarts.
        self._listener = listener
        # A sync worker would be killed during a long upload; a threaded one is not.
        web = ["--worker-class", "gthread", "--workers", "2", "--threads", "8", "--graceful-timeout", "3"]
        web += ["--bind", f"fd://{listener.fileno()}", "--no-control-socket", "--log-level", "warning"]
        worker = [
            "celery",
            "--quiet",
            "--app",
            "calbc.celery",
            "worker",
            "--pool",
            "solo",
            "--loglevel",
            "warning",
        ]
        self._commands = {
            "web server": ["gunicorn", *web, "calbc.wsgi"],
            **{
                f"{queue} worker {number}": [*worker, "--queues", queue, "--hostname", f"{queue}{number}"]
                for queue in queues
                for number in range(1, workers + 1)
            },
            "scheduler": ["calbc", "manage", "sweep"],
        }
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._started: dict[str, float] = {}

    def __enter__(self) -> "Supervisor":
        return self

    def keep_running(self) -> None:
        """Start each process that is not running."""
        for name, command in self._commands.items():
            if process := self._processes.get(name):
                if process.poll() is None or time.monotonic() < self._started[name] + _RESTART_SECONDS:
                    continue
                sys.stderr.write(f"The {name} stopped with status {process.returncode}; starting it again.\n")
            self._started[name] = time.monotonic()
            self._start(name, command)

    def _start(self, name: str, command: list[str]) -> None:
        # A child inherits the mask, so Ctrl-C reaches only us, and we stop the children in good order.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            self._processes[name] = subprocess.Popen(
                # -P keeps files in the working folder from shadowing our modules.
                [sys.executable, "-P", "-m", *command],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[self._listener.fileno()] if name == "web server" else [],
            )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        """A job that is cut off here is taken up again after the next start."""
        deadline = time.monotonic() + _GRACE_SECONDS
        with suppress(KeyboardInterrupt, subprocess.TimeoutExpired):
            for process in self._processes.values():
                process.terminate()
            for process in self._processes.values():
                process.wait(max(deadline - time.monotonic(), 0))
        for process in self._processes.values():
            process.kill()
            process.wait()
