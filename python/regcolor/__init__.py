"""regcolor's results in pandas, and its eviction decisions as a Gymnasium environment.

The package has no compiled part. The environment runs the `regcolor` command, which it finds in
`$REGCOLOR_BIN` or on the `PATH`. docs/policies.md in the repository is the manual.
"""

import gymnasium

from .env import EvictionEnv
from .errors import RegcolorError
from .results import load_functions, load_results

__all__ = ["EvictionEnv", "RegcolorError", "load_functions", "load_results"]

gymnasium.register("regcolor/Eviction-v0", entry_point="regcolor.env:EvictionEnv")
