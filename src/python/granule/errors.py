"""What can go wrong."""


class GranuleError(Exception):
    """Any failure of granule's."""


class BadArgumentError(GranuleError, ValueError):
    """The request makes no sense, such as a malformed query."""


class NotFoundError(GranuleError, LookupError):
    """There is no such document, granule or store."""


class BusyError(GranuleError):
    """Another process holds the store, and does not answer."""


class DamagedError(GranuleError):
    """The store is damaged. The message gives the remedy."""


class FullError(GranuleError):
    """The disk is full. Nothing that was filed is lost."""


BY_KIND: dict[str, type[GranuleError]] = {
    "bad_argument": BadArgumentError,
    "not_found": NotFoundError,
    "busy": BusyError,
    "damaged": DamagedError,
    "full": FullError,
    "other": GranuleError,
}
