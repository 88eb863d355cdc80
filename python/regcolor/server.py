"""One `regcolor episodes` process."""

import contextlib
import json
import os
import subprocess
import weakref
from collections.abc import Sequence
from typing import Any

from .errors import RegcolorError

FORMAT = "regcolor-episodes/1"


class Server:
    """Starts the process, and exchanges lines with it. It ends when this object does."""

    def __init__(self, arguments: Sequence[str], binary: str | os.PathLike[str] | None) -> None:
        command = os.fspath(binary or os.environ.get("REGCOLOR_BIN") or "regcolor")
        try:
            # In a session of its own, it outlives a Ctrl-C that Python catches.
            self._process = subprocess.Popen(
                [command, "episodes", *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise RegcolorError(
                f"cannot start `{command}`: {error.strerror}; put the regcolor command on the "
                "PATH, or name it in $REGCOLOR_BIN"
            ) from None
        self.close = weakref.finalize(self, _stop, self._process)
        self._is_exchanging = True
        self.greeting = self._read()
        if self.greeting.get("format") != FORMAT:
            self.close()
            raise RegcolorError(f"`{command}` does not speak {FORMAT}")

    def ask(self, line: bytes) -> dict[str, Any]:
        """Sends `line`, and returns the reply."""
        assert self._process.stdin
        if not self.close.alive:
            raise RegcolorError("the environment is closed")
        if self._is_exchanging:
            # The late reply to that request would pass for the reply to this one.
            raise RegcolorError("a step was interrupted halfway; make a new environment")
        self._is_exchanging = True
        # If the process has ended, reading says so.
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.write(line)
            self._process.stdin.flush()
        return self._read()

    def _read(self) -> dict[str, Any]:
        assert self._process.stdout
        line = self._process.stdout.readline()
        self._is_exchanging = False
        if not line:
            status = self._process.wait()
            self.close()
            raise RegcolorError(f"regcolor ended with status {status}; see its message above")
        reply: dict[str, Any] = json.loads(line)
        return reply


def _stop(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    with contextlib.suppress(BrokenPipeError), process:
        pass
