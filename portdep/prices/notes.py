"""Sentences that travel with a table of prices or returns, in ``frame.attrs["notes"]``."""

import pandas as pd


def notes_of(frame: pd.DataFrame) -> list[str]:
    """How a table was read, and what was changed or left out on the way."""
    return list(frame.attrs.get("notes", []))


def with_notes(frame: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Replace the notes of a table that the caller has just made."""
    frame.attrs = {"notes": list(dict.fromkeys(notes))}
    return frame
