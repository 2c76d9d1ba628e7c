"""JSON logs on stderr, one line an event."""

import os
from contextlib import suppress

import structlog


class _Stderr:
    """A log that cannot be written, as on a full disk, must not stop the work that it reports."""

    def info(self, line: str) -> None:
        with suppress(OSError):
            os.write(2, f"{line}\n".encode())

    debug = warning = error = exception = critical = info


def configure_logs(level: str) -> None:
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,  # plain tracebacks: locals could hold a hand
            structlog.processors.JSONRenderer(),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: _Stderr(),
    )
