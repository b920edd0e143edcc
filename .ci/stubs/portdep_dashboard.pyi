from dashboard import *  # noqa: F403  (the package is installed under this name, which mypy cannot follow)
