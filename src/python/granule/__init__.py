"""Files Chinese and English documents into a persistent tree of themes, stories and events.

Start from `Archive`. The figures of `granule.plot` need the `plot` extra.
"""

from .archive import Archive
from .errors import (
    BadArgumentError,
    BusyError,
    DamagedError,
    FullError,
    GranuleError,
    NotFoundError,
)

__all__ = [
    "Archive",
    "BadArgumentError",
    "BusyError",
    "DamagedError",
    "FullError",
    "GranuleError",
    "NotFoundError",
]
