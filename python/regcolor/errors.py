"""The package's one exception."""


class RegcolorError(Exception):
    """A file is no results file, or the `regcolor` command cannot serve."""
