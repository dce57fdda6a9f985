"""The one exception that stands for a user's mistake."""


class ProfilerError(ValueError):
    """Bad input, a bad option or a bad model file. The message names the cause and the remedy.

    The command line prints it on one line and exits with status 2.
    """
