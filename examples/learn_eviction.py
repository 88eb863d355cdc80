"""Learns an eviction policy with numpy alone, and serves it to `eviction=exec`.

    python3 learn_eviction.py train policy.json
    regcolor compare -s "chordal-scan,chordal-scan:eviction=exec:cmd=python3 learn_eviction.py play policy.json"

The policy gives each candidate a linear score, and takes the highest. It starts as the default
policy. Training is an evolution strategy: play one function with the weights moved a little in a
random direction and in the opposite one, and step toward the better side.
"""

import argparse
import json
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from regcolor import EvictionEnv

Array = NDArray[np.floating]

NOISE = 0.25
STEP = 0.1
PAIRS_PER_STEP = 32
# Longer episodes take much time, and say little about any one decision.
MOST_DECISIONS = 300


def choose(weights: Array, candidates: Array, default: int) -> int:
    """The last weight is a bonus for the strategy's own choice."""
    scores = np.log1p(candidates) @ weights[:-1]
    scores[default] += weights[-1]
    return int(scores.argmax())


def gain(env: "EvictionEnv", function: int, weights: Array) -> float:
    """By how much the policy lowers the score of one function."""
    observation, _ = env.reset(options={"function": function})
    while True:
        candidates = observation["candidates"][: observation["action_mask"].sum()]
        action = choose(weights, candidates, observation["default"])
        observation, reward, is_over, _, info = env.step(action)
        if is_over:
            if "error" in info:
                sys.exit(info["error"])
            return reward


def report(env: "EvictionEnv", weights: Array, title: str) -> None:
    """Prints the gain on all functions, as a share of their whole score."""
    gains = np.array([gain(env, function, weights) for function in env.playable])
    score = sum(function["score"] for function in env.functions)
    print(
        f"{title}: score {score:.0f} -> {score - gains.sum():.0f}, "
        f"a gain of {gains.sum() / score:+.2%}; of {len(env.functions)} functions, "
        f"{(gains > 1e-9).sum()} are better and {(gains < -1e-9).sum()} worse"
    )


def learn(env: "EvictionEnv", seconds: float, rng: np.random.Generator) -> Array:
    """Returns the mean of the weights over the second half of the time."""
    short = [it for it in env.playable if env.functions[it]["decisions"] <= MOST_DECISIONS]
    weights = np.append(np.zeros(len(env.features)), 1.0)
    start, late = time.monotonic(), []
    while (elapsed := time.monotonic() - start) < seconds:
        noises = rng.normal(0, NOISE, (PAIRS_PER_STEP, len(weights)))
        functions = rng.choice(short or env.playable, PAIRS_PER_STEP)
        lead = np.array(
            [
                gain(env, function, weights + noise) - gain(env, function, weights - noise)
                for function, noise in zip(functions, noises, strict=True)
            ]
        )
        # The root keeps one large function from deciding a step alone.
        lead = np.sign(lead) * np.sqrt(np.abs(lead))
        weights = weights + STEP * (lead @ noises) / (NOISE * np.abs(lead).sum() + 1e-9)
        if elapsed > seconds / 2:
            late.append(weights)
    return np.array(late or [weights]).mean(axis=0)


def train(args: argparse.Namespace) -> None:
    from regcolor import EvictionEnv  # `play` needs only numpy, and starts quicker without this.

    with (
        EvictionEnv(args.train, args.strategy) as env,
        EvictionEnv(args.test, args.strategy) as test,
    ):
        weights = learn(env, args.seconds, np.random.default_rng(args.seed))
        names = [*env.features, "is_default"]
        args.policy.write_text(json.dumps(dict(zip(names, weights.tolist())), indent=1) + "\n")
        report(env, weights, "trained on " + " ".join(args.train))
        report(test, weights, "held out " + " ".join(args.test))


def play(args: argparse.Namespace) -> None:
    policy = json.loads(args.policy.read_text())
    names, weights = list(policy)[:-1], np.array(list(policy.values()))
    for line in sys.stdin:
        request = json.loads(line)
        if "candidates" in request:
            rows = [[candidate[name] for name in names] for candidate in request["candidates"]]
            print(choose(weights, np.array(rows, np.float32), request["default"]), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Learn an eviction policy, or play one.")
    parser.add_argument("command", choices=["train", "play"])
    parser.add_argument("policy", type=Path, help="the file of weights")
    parser.add_argument("--strategy", default="chordal-scan")
    parser.add_argument("--train", nargs="+", default=["lua.x86_64"], metavar="INPUT")
    parser.add_argument(
        "--test", nargs="+", default=["zlib.x86_64", "bzip2.x86_64"], metavar="INPUT"
    )
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    (train if args.command == "train" else play)(args)


if __name__ == "__main__":
    main()
