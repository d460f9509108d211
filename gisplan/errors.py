"""The few errors that users see. Each message names the file, the cause and the fix."""


class GisplanError(Exception):
    """A fault that the user can put right. The command line prints it and exits with 2."""

    reason: object = None  # a `Message`, if the text can be given in other languages


class InputError(GisplanError):
    """A file, option or order that cannot be used as it is."""


class DownloadError(GisplanError):
    """A service gave no complete answer."""


class OutputError(GisplanError):
    """Results could not be written; what was there before is intact."""
