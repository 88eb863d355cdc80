"""The package against the command, which `$REGCOLOR_BIN` names."""

import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env
from regcolor import EvictionEnv, RegcolorError, load_functions, load_results

# Two values compete for the second register in `f`. `g` has no decision.
FUNCTIONS = """
registers 2
function f()
  far = op()
  near = op()
  x = op()
  op x
  op near
  op far
  op near
  op far
function g()
  a = op()
"""


@pytest.fixture
def small(tmp_path: Path) -> Path:
    path = tmp_path / "two functions.ir"
    path.write_text(FUNCTIONS)
    return path


@pytest.fixture(scope="module", params=["priority", "chordal-scan", "linear-scan"])
def env(request: pytest.FixtureRequest) -> Iterator[EvictionEnv]:
    with EvictionEnv("zlib.x86_64", request.param) as made:
        yield made


def compare(output: Path, *arguments: str | Path) -> Path:
    command = [os.environ["REGCOLOR_BIN"], "compare", *arguments, "-o", output]
    subprocess.run(command, check=False)
    return output


def short(env: EvictionEnv) -> list[int]:
    return [it for it in env.playable if env.functions[it]["decisions"] < 40][:12]


@pytest.mark.filterwarnings("error")
def test_gymnasium_accepts_it() -> None:
    with gymnasium.make("regcolor/Eviction-v0", paths="zlib.x86_64") as made:
        check_env(made.unwrapped)


def test_the_default_policy_gains_nothing(env: EvictionEnv) -> None:
    for function in short(env):
        observation, _ = env.reset(options={"function": function})
        rewards, is_over = [], False
        while not is_over:
            assert observation in env.observation_space
            observation, reward, is_over, _, _ = env.step(observation["default"])
            rewards.append(reward)
        assert rewards == [0.0] * env.functions[function]["decisions"]


def test_the_reward_is_the_gain_that_compare_measures(tmp_path: Path) -> None:
    specs = "priority,priority:eviction=weight"
    frame = load_functions(compare(tmp_path / "r.json", "zlib.x86_64", "-s", specs))
    scores = frame.pivot(index="number", columns="strategy", values="score").to_numpy()
    gains = []
    with EvictionEnv("zlib.x86_64") as env:
        for function in short(env):
            observation, _ = env.reset(options={"function": function})
            is_over = False
            while not is_over:
                weights = observation["candidates"][env.action_masks(), 0]
                default = observation["default"]
                action = default if weights[default] == weights.min() else weights.argmin()
                observation, reward, is_over, _, _ = env.step(action)
            assert reward == pytest.approx(scores[function, 0] - scores[function, 1])
            gains.append(reward)
    assert any(gains)


def test_an_abandoned_episode_leaves_no_trace(env: EvictionEnv) -> None:
    first, second = [it for it in env.playable if env.functions[it]["decisions"] > 9][:2]
    expected, _ = env.reset(options={"function": first})
    env.reset(options={"function": second})
    env.step(0)
    again, info = env.reset(options={"function": first})
    assert (again["candidates"] == expected["candidates"]).all()
    assert info["function"] == env.functions[first]["function"]


def test_an_illegal_action_fails_the_function_by_name(small: Path) -> None:
    with EvictionEnv(small, "chordal-scan") as env:
        env.reset(options={"function": "f"})
        _, reward, is_over, _, info = env.step(7)
        assert is_over and reward == -100 * env.functions[0]["instructions"]
        assert "`f`" in info["error"] and 'answered "7"' in info["error"]
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(0)
        with pytest.raises(ValueError, match="no decision"):
            env.reset(options={"function": "g"})
        assert env.reset()[1]["function"] == "f"
    with pytest.raises(RegcolorError, match="closed"):
        env.reset()


def test_a_server_that_cannot_serve_says_so(small: Path) -> None:
    with pytest.raises(RegcolorError, match="cannot start"):
        EvictionEnv(small, binary=small.parent / "missing")
    with pytest.raises(RegcolorError, match="status 2"):
        EvictionEnv(small, "chordal")
    with pytest.raises(RegcolorError, match="none of the 2 functions"):
        EvictionEnv(small, flags="--unconstrained --machine uniform:8")
    with pytest.raises(ValueError, match="is empty"):
        EvictionEnv([])
    paths = [small, small.parent / "missing.ir"]
    with pytest.raises(RegcolorError, match=r"missing\.ir"):
        EvictionEnv(paths)
    with EvictionEnv(paths, skip_failures=True) as env:
        assert len(env.functions) == 2


def test_results_load_whole(small: Path, tmp_path: Path) -> None:
    path = compare(tmp_path / "r.json", small, "-s", "priority,pbqp")
    rows, functions = load_results(path), load_functions(path)
    assert list(rows["score"]) == [row["score"] for row in json.loads(path.read_text())["rows"]]
    assert list(functions["name"]) == ["f", "g"] * 2
    assert rows.attrs["format"] == "regcolor-results/1"
    with pytest.raises(RegcolorError, match="not JSON"):
        load_results(small)


def test_a_failed_function_has_no_score(small: Path, tmp_path: Path) -> None:
    path = compare(tmp_path / "r.json", small, "-s", "priority:eviction=exec:cmd=false")
    assert list(load_functions(path)["score"].isna()) == [True, False]
    with pytest.warns(UserWarning, match="functions that failed"):
        load_results(path)
    path = compare(tmp_path / "r.json", small, "-s", "priority:eviction=exec:cmd=./missing")
    with pytest.warns(UserWarning):
        assert load_results(path)["score"].isna().all()
