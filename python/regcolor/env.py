"""A Gymnasium environment in which an agent is an allocator's eviction policy."""

import operator
import os
import shlex
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from .errors import RegcolorError
from .server import Server

Path = str | os.PathLike[str]
Observation = dict[str, Any]

# The penalty of an illegal action, for each instruction. A score is a few for each at worst.
PENALTY = 100.0


class EvictionEnv(gymnasium.Env[Observation, int | np.integer[Any]]):
    """An episode allocates one function, and each step is one decision of the eviction policy.

    The observation has the features of the current `range` and of the `candidates`, one row for
    each and then zeros, the `action_mask` of the rows in use, and the strategy's `default` action.
    The action is the index of a candidate. The reward is 0 until the last step. There it is the
    gain: the function's `score` under the default policy, less its `score` in this episode.

    An action outside the mask fails the function. The episode ends with the cause in
    `info["error"]`, and its reward is -100 for each instruction of the function.

    Attributes:
        features: The names of the columns.
        functions: For each function, its `input`, `function` (the name), `instructions`, and
            the default policy's `decisions` and `score`.
        playable: The indices of the functions that have a decision.
    """

    def __init__(
        self,
        paths: Path | Sequence[Path] | None = None,
        strategy: str = "priority",
        *,
        registers: int | None = None,
        flags: str | Sequence[str] = (),
        skip_failures: bool = False,
        binary: Path | None = None,
        render_mode: None = None,
    ) -> None:
        """Starts one regcolor process for all episodes.

        Args:
            paths: Files, folders or names of embedded bundles. None means the embedded corpus.
            strategy: The spec of a strategy that takes an eviction policy.
            registers: A cap on the registers of each bank.
            flags: Further flags for `regcolor episodes`, such as `"--prices load=2"`.
            skip_failures: Whether to go on without what cannot be read or allocated.
            binary: The regcolor command, if it is not `$REGCOLOR_BIN` or on the `PATH`.
            render_mode: Gymnasium's tools pass this. There is nothing to render.
        """
        inputs = [paths] if isinstance(paths, str | os.PathLike) else list(paths or ())
        if not inputs and paths is not None:
            raise ValueError("`paths` is empty; for the embedded corpus, leave it out")
        self.render_mode = render_mode
        flags = shlex.split(flags) if isinstance(flags, str) else flags
        cap = [] if registers is None else [f"--registers={registers}"]
        arguments = [
            f"--strategy={strategy}",
            *cap,
            *flags,
            "--",
            *(os.fspath(it) for it in inputs),
        ]
        self._server = Server(arguments, binary)
        greeting = self._server.greeting
        if (problems := greeting["problems"]) and not skip_failures:
            self.close()
            raise RegcolorError(
                f"{problems[0]}\n{len(problems)} file(s) or function(s) cannot be used; "
                "`skip_failures=True` goes on without them"
            )
        self.features: list[str] = greeting["features"]
        self.functions: list[dict[str, Any]] = greeting["functions"]
        self.playable = [index for index, it in enumerate(self.functions) if it["decisions"]]
        if not self.playable:
            self.close()
            raise RegcolorError(
                f"none of the {len(self.functions)} functions read has a decision to make; "
                "give other inputs, or fewer `registers`"
            )

        rows, columns = greeting["max_candidates"], len(self.features)
        largest = float(np.finfo(np.float32).max)
        self.action_space = spaces.Discrete(rows)
        self.observation_space = spaces.Dict(
            {
                "range": spaces.Box(0, largest, (columns,), np.float32),
                "candidates": spaces.Box(0, largest, (rows, columns), np.float32),
                "action_mask": spaces.MultiBinary(rows),
                "default": spaces.Discrete(rows),
            }
        )
        self._shape = (rows, columns)
        self._index = 0
        self._count = 0
        self._is_running = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Abandons any episode, and starts a random one, or that of `options["function"]`.

        That is an index into `functions`, or a name that only one function has.
        """
        super().reset(seed=seed)
        if unknown := set(options or {}) - {"function"}:
            raise ValueError(f"unknown options {sorted(unknown)}; the only one is 'function'")
        wanted = (options or {}).get("function")
        if wanted is None:
            self._index = self.playable[self.np_random.integers(len(self.playable))]
        else:
            self._index = self._find(wanted)
        reply = self._server.ask(b'{"start":%d}\n' % self._index)
        if "candidates" not in reply:
            self._is_running = False
            raise RegcolorError(reply.get("error", "the function has no decision"))
        return self._observe(reply)

    def step(
        self, action: int | np.integer[Any]
    ) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Takes the candidate with the index `action`."""
        if not self._is_running:
            raise gymnasium.error.ResetNeeded("no episode is running; call reset()")
        reply = self._server.ask(b"%d\n" % operator.index(action))
        observation, info = self._observe(reply)
        if self._is_running:
            return observation, 0.0, False, False, info
        function = self.functions[self._index]
        info["default_score"] = function["score"]
        if "error" in reply:
            penalty = PENALTY * function["instructions"]
            return observation, -penalty, True, False, info | {"error": reply["error"]}
        return observation, reply["gain"], True, False, info | {"score": reply["score"]}

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are legal now."""
        return np.arange(self._shape[0]) < self._count

    def close(self) -> None:
        """Ends the regcolor process."""
        self._server.close()

    def _find(self, wanted: str | int) -> int:
        if isinstance(wanted, str):
            found = [i for i, it in enumerate(self.functions) if it["function"] == wanted]
            if len(found) != 1:
                raise ValueError(f"{len(found)} functions are called {wanted!r}; give an index")
            wanted = found[0]
        if not 0 <= wanted < len(self.functions):
            raise ValueError(f"function {wanted} is not among the {len(self.functions)}")
        if not self.functions[wanted]["decisions"]:
            raise ValueError(f"{self.functions[wanted]['function']!r} has no decision to make")
        return int(wanted)

    def _observe(self, reply: dict[str, Any]) -> tuple[Observation, dict[str, Any]]:
        self._is_running = "candidates" in reply
        self._count = len(reply.get("candidates", ()))
        rows = np.zeros((1 + self._shape[0], self._shape[1]), np.float32)
        if self._is_running:
            rows[: 1 + self._count] = [reply["range"], *reply["candidates"]]
        mask = np.zeros(self._shape[0], np.int8)
        mask[: self._count] = 1
        observation = {
            "range": rows[0],
            "candidates": rows[1:],
            "action_mask": mask,
            "default": np.int64(reply.get("default", 0)),
        }
        return observation, {"function": reply["function"], "action_mask": mask.copy()}
