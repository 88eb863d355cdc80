"""How many steps the environment makes in a second, with random legal actions.

python3 benches/episodes.py [STRATEGY…]
"""

import sys
import time

import numpy as np
from regcolor import EvictionEnv

SECONDS = 5


def main() -> None:
    rng = np.random.default_rng(0)
    for strategy in sys.argv[1:] or ["priority", "chordal-scan", "linear-scan"]:
        with EvictionEnv(strategy=strategy) as env:
            observation, _ = env.reset(seed=0)
            start, steps = time.monotonic(), 0
            while time.monotonic() - start < SECONDS:
                action = rng.integers(observation["action_mask"].sum())
                observation, _, is_over, _, _ = env.step(action)
                steps += 1
                if is_over:
                    observation, _ = env.reset()
            print(f"{strategy}: {steps / SECONDS:,.0f} steps a second")


if __name__ == "__main__":
    main()
