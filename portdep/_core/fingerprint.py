"""A digest of the source that a module's compiled code can depend on."""

import ast
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from importlib.metadata import PackageNotFoundError, version
from importlib.util import resolve_name
from pathlib import Path

_PACKAGE = "portdep"
_ROOT = Path(__file__).parents[2]  # The folder that holds the package.
_DIGITS = 12  # Few, as they go into file names, and Windows limits the length of a path.


@cache
def _version() -> str:
    try:
        return version(_PACKAGE)
    except PackageNotFoundError:  # Run from a copy of the source.
        return ""


def _file_of(module: str) -> Path | None:
    """None for another package's module, and for a name that is no module."""
    parts = module.split(".")
    if parts[0] != _PACKAGE:
        return None
    path = _ROOT.joinpath(*parts)
    candidates = [path / "__init__.py", path.with_suffix(".py")]
    return next((file for file in candidates if file.is_file()), None)


def _imported_names(node: ast.AST, package: str) -> Iterator[str]:
    """What is imported outside functions. A kernel sees only its module's globals."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = resolve_name("." * node.level + (node.module or ""), package)
        yield module
        yield from (f"{module}.{alias.name}" for alias in node.names)
    elif not isinstance(node, ast.FunctionDef | ast.expr):
        for child in ast.iter_child_nodes(node):
            yield from _imported_names(child, package)


@cache
def _read(file: Path) -> tuple[bytes, list[str]]:
    """A file's source, and the names that it imports."""
    source = file.read_bytes()
    package = ".".join(file.parent.relative_to(_ROOT).parts)
    return source, list(_imported_names(ast.parse(source), package))


@cache
def fingerprint(module: str) -> str:
    """Changes with portdep's version, the module, and any portdep module that its imports reach."""
    digest = sha256(_version().encode())
    seen = set()
    waiting = [module]
    while waiting:
        file = _file_of(waiting.pop())
        if file is None or file in seen:
            continue
        seen.add(file)
        source, imported = _read(file)
        digest.update(source)
        waiting += imported
    return digest.hexdigest()[:_DIGITS]
