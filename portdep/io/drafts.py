"""Files that are still being written, and must not outlive the process."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex

_drafts: set[Path] = set()


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """A new, hidden path in a folder. Whatever is still there after the block is deleted."""
    draft = folder / f".{token_hex(8)}.part"
    _drafts.add(draft)
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)
        _drafts.discard(draft)


def discard_drafts() -> None:
    """Delete every draft, for a process that is about to end without leaving its blocks."""
    for draft in list(_drafts):
        with suppress(OSError):
            draft.unlink()
