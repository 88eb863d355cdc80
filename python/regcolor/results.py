"""Results files, as `compare`, `run` and `merge` write them, in pandas."""

import json
import os
import warnings
from pathlib import Path
from typing import Any

import pandas as pd

from .errors import RegcolorError

FORMAT = "regcolor-results/1"
KEYS = ("input", "strategy", "registers")
# The sums over a row's verified functions.
FIGURES = (
    *("stores", "loads", "moves", "remats", "slots", "callee_saved", "static_cost"),
    *("score", "spill_score", "move_score", "save_score"),
    *("evictions", "repairs", "rounds", "fallbacks", "excess_pressure"),
)


def load_results(path: str | os.PathLike[str]) -> pd.DataFrame:
    """One row for each input, register count and strategy, with the columns of the file.

    A row's figures are sums over its verified functions. Two rows can be compared only if neither
    has `failed` functions, so this warns if any has. A row with no verified function, such as that
    of LLVM's own allocator, has NaN for them. `attrs` holds the rest of the file.
    """
    results = _read(path)
    rows = [{k: v for k, v in row.items() if k != "per_function"} for row in results["rows"]]
    for row in rows:
        if not row["verified"] and row["strategy"] != "bound":
            row.update(dict.fromkeys(row.keys() & FIGURES, float("nan")))
    failing = sorted({row["strategy"] for row in rows if row["failed"]})
    if failing:
        warnings.warn(
            f"{path}: the sums of {', '.join(failing)} leave out functions that failed",
            stacklevel=2,
        )
    return _frame(rows, results)


def load_functions(path: str | os.PathLike[str]) -> pd.DataFrame:
    """One row for each function of each row of `load_results`.

    A function whose `status` is not `verified` has no figures, so they are NaN.
    """
    results = _read(path)
    rows = []
    for row in results["rows"]:
        for function in row.get("per_function", []):
            if function["status"] != "verified":
                kept = ("number", "name", "machine", "instructions", "status", "error")
                function = {key: function[key] for key in kept if key in function}
            rows.append({key: row[key] for key in KEYS} | function)
    return _frame(rows, results)


def _read(path: str | os.PathLike[str]) -> dict[str, Any]:
    try:
        results = json.loads(Path(path).read_bytes())
    except ValueError as error:
        raise RegcolorError(f"{path} is not JSON: {error}; write it with `--format json`") from None
    if not isinstance(results, dict) or results.get("format") != FORMAT or "rows" not in results:
        raise RegcolorError(f"{path} is not in the format {FORMAT}")
    if results.get("partial"):
        warnings.warn(f"{path}: the run was interrupted, so it lacks functions", stacklevel=3)
    if results.get("shard"):
        warnings.warn(f"{path}: this is one shard; `regcolor merge` joins them", stacklevel=3)
    return results


def _frame(rows: list[dict[str, Any]], results: dict[str, Any]) -> pd.DataFrame:
    frame = pd.json_normalize(rows) if rows else pd.DataFrame(columns=list(KEYS))
    frame.attrs = {key: value for key, value in results.items() if key != "rows"}
    return frame
