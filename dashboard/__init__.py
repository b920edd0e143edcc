"""The dashboard. It arranges the library's results and figures, and computes nothing itself."""

from .app import create_app
from .server import serve

__all__ = ["create_app", "serve"]
