import subprocess
import sys
from collections import namedtuple
from dataclasses import dataclass
from functools import partial, wraps
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from tests.checker.buggy import GAE_BUGS, student_gae, student_nstep
from tests.checker.written import (
    batch_first,
    extra_row,
    first_steps,
    keywords,
    lambda_returns,
    plain_lists,
    two_flags,
    whole_episodes,
)
from viz_core import assert_gae, assert_nstep, gae
from viz_core.checker.functions.binding import bind
from viz_core.errors import Refusal

loop = extra_row.gae


def failure(function):
    with pytest.raises(AssertionError) as caught:
        assert_gae(function)
    return caught.value


def said(function):
    report = assert_gae(function)
    assert report.verdict == "match"
    return str(report)


@pytest.mark.parametrize(
    ("function", "reading"),
    [
        (two_flags.advantages_of, "next_values has a row for each step"),
        (extra_row.gae, "dones is 1 at an ending; values has T + 1 rows"),
        (whole_episodes.estimate_advantages, "T rows, and the batch ends with an episode"),
        (first_steps.compute_gae, "dones is 1 on the first step after an ending"),
        (plain_lists.compute_gae, "lists of shape (T,), where masks is 0 at an ending"),
        (lambda_returns.get_advantages, "terminal_masks is 0 at an ending"),
        (batch_first.Estimator(0.995, 0.9), "torch tensors of shape (B, T)"),
        (keywords.returns_and_advantages, "last_values follows the last step"),
        (gae, "truncated is 1 at a time limit"),
    ],
)
def test_each_shape_passes_and_is_told_how_it_was_read(function, reading):
    assert reading in said(function)


def appended(rewards, values, dones, last_value, gamma, lam):
    values = np.append(values, last_value)
    out, carried = np.zeros_like(rewards, dtype=float), 0
    for t in reversed(range(len(rewards))):
        carried = rewards[t] - values[t] + gamma * (1 - dones[t]) * (values[t + 1] + lam * carried)
        out[t] = carried
    return out


def flattened(rewards, values, next_values, terminated, truncated, gamma, lam):
    arrays = (rewards, values, next_values, terminated, truncated)
    return student_gae(*(array.ravel() for array in arrays), gamma, lam)


def concatenated(r, v, d, next_v, g, lmbda, /):
    return torch.from_numpy(loop(r.numpy(), torch.cat([v, next_v]).numpy(), d.numpy(), g, lmbda))


def tensor_lists(next_value, rewards, masks, values, gamma=0.99, tau=0.95):
    values = values + [next_value.detach()]  # noqa: RUF005
    rewards = [reward.view(-1, 1) for reward in rewards]
    return torch.cat(plain_lists.compute_gae(values[-1], rewards, masks, values[:-1], gamma, tau))


def buffer_rows(rewards, values, episode_starts, last_values, dones, gamma, gae_lambda):
    ends = np.concatenate([episode_starts[1:], [dones]])
    return loop(rewards, np.concatenate([values, [last_values]]), ends, gamma, gae_lambda)


def longer_starts(rewards, values, is_first, gamma, lam):
    return loop(rewards, values, is_first[1:], gamma, lam)


def dead_or_done(vs, vs_, r, dw, done, gamma, lamda):
    return student_gae(r, vs, vs_, dw, done & ~dw, gamma, lamda)


def done_and_timeout(rewards, values, next_values, dones, time_outs, gamma, lam):
    return student_gae(rewards, values, next_values, dones & ~time_outs, time_outs, gamma, lam)


def single_precision(mb_rewards, mb_values, mb_dones, gamma, lam, num_steps, device, mask=None):
    assert (len(mb_rewards), device, mask) == (num_steps, "cpu", None)
    return loop(mb_rewards.astype("f"), mb_values.astype("f"), mb_dones.astype("f"), gamma, lam)


def with_finals(rewards, values, terminated, truncated, final_values, next_value, gamma, lam):
    following = np.where(truncated, final_values, np.concatenate([values[1:], [next_value]]))
    return student_gae(rewards, values, following, terminated, truncated, gamma, lam)


def finals_and_extra_row(rewards, values, terminated, truncated, final_values, gamma, lam):
    return with_finals(
        rewards, values[:-1], terminated, truncated, final_values, values[-1], gamma, lam
    )


def mixed(rewards, values, dones, gamma, lam):
    return loop(rewards.astype(float), values.detach().numpy(), dones, gamma, lam)


def logged(function):
    @wraps(function)
    def wrapper(*arguments, **options):
        return function(*arguments, **options)

    return wrapper


class Module(torch.nn.Module):
    def forward(self, rewards: torch.Tensor, values, dones):
        return loop(rewards.numpy(), values.numpy(), dones.numpy(), 0.9997, 0.5)


class Agent:
    def __init__(self, gamma=0.98, lam=0.9):
        self.config = SimpleNamespace(gamma=gamma, lam=lam, worker_steps=4, n_workers=4)

    def advantages(self, rewards, values, dones):
        out = np.zeros((self.config.worker_steps + 1, self.config.n_workers))
        for t in reversed(range(self.config.worker_steps)):
            future = values[t + 1] + self.config.lam * out[t + 1]
            out[t] = rewards[t] - values[t] + self.config.gamma * (1 - dones[t]) * future
        return out[:-1]


@pytest.mark.parametrize(
    "function",
    [
        appended,
        flattened,
        concatenated,
        tensor_lists,
        buffer_rows,
        longer_starts,
        dead_or_done,
        done_and_timeout,
        single_precision,
        mixed,
        with_finals,
        finals_and_extra_row,
        logged(loop),
        torch.no_grad()(first_steps.compute_gae),
        lambda lam, gamma, dones, values, rewards: loop(rewards, values, dones, gamma, lam),
        lambda a, b, c, d, e, f, g: student_gae(a, b, c, d, e, f, g),
        lambda r, v, v_next, d, t, g, lam: student_gae(r, v, v_next, d, t, g, lam),
        lambda *arguments: student_gae(*arguments),
        lambda rewards, values, done_mask: loop(rewards, values, done_mask, 0.99, 0.95),
    ],
)
def test_variations_pass(function):
    assert assert_gae(function).verdict == "match"


@pytest.mark.parametrize(
    ("function", "gamma", "lambda_"),
    [
        (Module(), 0.9997, 0.5),
        (Agent().advantages, 0.98, 0.9),
        (Agent(1, 1).advantages, 1, 1),
        (partial(loop, gamma=0.9, lam=0.97), 0.9, 0.97),
        (lambda rewards, values, dones, gamma: loop(rewards, values, dones, gamma, 0), 0.93, 0),
    ],
)
def test_fixed_settings_are_found(function, gamma, lambda_):
    assert assert_gae(function).settings == {"gamma": gamma, "lambda": lambda_}


def test_a_setting_that_is_taken_but_ignored_is_a_fault():
    def ignores(rewards, values, dones, gamma=0.99, lam=0.95):
        return loop(rewards, values, dones, gamma, 0.95)

    class Forgets(batch_first.Estimator):
        def __call__(self, rewards, values, dones):
            return loop(rewards, values, dones, self.gamma, 1)

    assert failure(ignores).report.faults == ["different-lambda"]
    assert failure(Forgets(0.99, 0.95)).report.faults == ["different-lambda"]


def test_fixed_settings_do_not_excuse_a_carry_without_gamma():
    def named(rewards, values, dones):
        gamma, lam = 0.99, 0.95
        return loop(rewards, values, dones, gamma, lam / gamma)

    def bare(rewards, values, dones):
        return loop(rewards, values, dones, 0.99, 0.95 / 0.99)

    for function in (named, bare):
        assert failure(function).report.formula["ordinary"]["A[t+1]"] == pytest.approx(0.95)
    assert failure(lambda r, v, d: bare(r, v, d)).report.faults == ["carry-without-gamma"]


def test_fixed_settings_may_be_stated():
    def function(rewards, values, dones):
        return loop(rewards, values, dones, 1 - 1 / 300, 1 - 1 / 30)

    assert assert_gae(function).settings["gamma"] == pytest.approx(1 - 1 / 300, abs=1e-8)
    assert assert_gae(function, gamma=1 - 1 / 300).verdict == "match"
    with pytest.raises(AssertionError, match="different-gamma"):
        assert_gae(function, gamma=0.99)


def handing_back(wrap):
    def function(rewards, values, dones, gamma, lam):
        first = loop(rewards, values, dones, gamma, lam)
        return wrap(first, first + values[:-1])

    return function


@dataclass
class Batch:
    value_targets: np.ndarray
    adv: np.ndarray


def normalised(array, **options):
    return (array - array.mean(**options)) / (array.std(**options) + 1e-5)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda a, r: (r, a),
        lambda a, r: [a.tolist(), r.tolist()],
        lambda a, r: {"returns": r, "advantages": a, "mean": 0.0},
        lambda a, r: namedtuple("Out", "ret adv")(r, a),
        lambda a, r: Batch(r, a),
        lambda a, r: (a, {"steps": len(a)}),
        lambda a, r: (r - a, a, r),
        lambda a, r: list(torch.tensor(a, requires_grad=True)),
        lambda a, r: iter(a),
        lambda a, r: a[..., None],
        lambda a, r: (normalised(a), r),
        lambda a, r: normalised(a, axis=0),
        lambda a, r: a - a.mean(),
        lambda a, r: a.astype(np.float16),
    ],
)
def test_results_may_come_in_any_wrapping(wrap):
    assert assert_gae(handing_back(wrap)).verdict == "match"


@pytest.mark.parametrize(
    "wrap",
    [
        lambda a, r: (a, r - a),
        lambda a, r: (a, a),
        lambda a, r: (a + 1, r),
        lambda a, r: {"returns": a, "advantages": r},
        lambda a, r: (normalised(a), normalised(a) + r - a),
        lambda a, r: normalised(-a),
        lambda a, r: normalised(r),
        lambda a, r: a.clip(-60, 60),
    ],
)
def test_everything_that_is_handed_back_is_checked(wrap):
    assert failure(handing_back(wrap)).report.verdict != "match"


def test_wrong_normalising_is_told_from_a_wrong_formula():
    shifted = failure(handing_back(lambda a, r: (a + a.mean()) / a.std())).report
    halved = failure(handing_back(lambda a, r: a / 2)).report
    assert shifted.faults == ["wrong-normalising"]
    assert halved.formula["ordinary"]["r[t]"] == 0.5


def test_a_list_that_was_never_reversed_is_named():
    report = failure(handing_back(lambda a, r: a[::-1])).report
    assert report.faults == ["wrong-rows"]
    assert report.formula["ordinary"] == report.formula["last"] == {"right A[T-1-t]": 1}


def test_a_lone_result_is_held_to_the_name():
    def named(name, wrap):
        function = handing_back(wrap)
        function.__name__ = name
        return function

    for name in ("compute_advantages", "gae"):
        report = failure(named(name, lambda a, r: r)).report
        assert report.faults == ["returns-not-advantages"]
        assert ("compute_returns" in report.headline) == (name == "gae")
    assert failure(named("compute_returns", lambda a, r: a)).report.verdict == "fault"
    assert assert_gae(named("gae_returns", lambda a, r: r)).doubts == []
    assert "Or it is meant to hand back advantages" in said(named("f", lambda a, r: r))


@pytest.mark.parametrize("bug", GAE_BUGS)
def test_each_known_fault_is_named_beside_the_right_formula(bug):
    error = failure(partial(student_gae, bugs=[bug]))
    assert error.report.faults == [bug]
    assert str(error) == str(error.report)
    assert "Function: It was called with NumPy arrays of shape (T,)" in str(error)


def test_a_fault_is_found_through_normalising():
    def function(rewards, values, next_values, terminated, truncated, gamma, lam):
        arrays = rewards, values, next_values, terminated, truncated
        return normalised(student_gae(*arrays, gamma, lam, ["trace-not-cut"]))

    assert failure(function).report.faults == ["trace-not-cut"]


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        (lambda dones: np.append(dones[1:], False), "call it episode_starts"),
        (lambda dones: 1 - dones, "call it masks"),
    ],
)
def test_flags_that_go_against_their_name_fail_with_both_readings(flags, advice):
    report = failure(lambda r, v, dones, gamma, lam: loop(r, v, flags(dones), gamma, lam)).report
    assert report.verdict == "fault"
    assert advice in report.headline


def test_a_stale_last_value_is_not_excused_by_a_batch_that_ends_an_episode():
    def stale(rewards, values, dones, gamma, lam):
        steps = len(rewards)
        return loop(rewards, np.append(values[:steps], values[steps - 1]), dones, gamma, lam)

    report = failure(stale).report
    assert report.faults == ["stale-last-value"]
    assert "every batch is flagged" in report.headline


def test_a_match_says_what_it_does_not_cover():
    assert "cannot tell time limits from terminations" in said(loop)
    assert "stops in the middle of an episode" in said(whole_episodes.estimate_advantages)
    assert "one episode at a time" in said(lambda r, v: loop(r, v, 0 * r, 0.99, 0.95))
    assert assert_gae(two_flags.advantages_of).doubts == []


def test_a_match_names_each_reading_that_fits():
    assert "right too with the shape (T, B)" in said(loop)

    def either(rewards, values, dones, gamma, lam):
        return loop(rewards, np.append(values, 0)[: len(rewards) + 1], dones, gamma, lam)

    assert "right too where dones is 1 at an ending; values has T + 1 rows" in said(either)


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
def test_a_scripted_function_keeps_its_names():
    @torch.jit.script
    def scripted(dones, rewards, values, gamma: float, lam: float = 0.95):
        out = torch.zeros_like(values)
        for t in range(len(rewards) - 1, -1, -1):
            out[t] = rewards[t] - values[t] + gamma * ~dones[t] * (values[t + 1] + lam * out[t + 1])
        return out[:-1]

    assert assert_gae(scripted).verdict == "match"


def test_time_limits_without_final_values():
    def stops(rewards, values, terminated, truncated, gamma, lam):
        return loop(rewards, values, terminated | truncated, gamma, lam)

    def runs_on(rewards, values, terminated, truncated, gamma, lam):
        return loop(rewards, values, terminated, gamma, lam)

    def next_row(rewards, values, terminated, truncated, gamma, lam):
        return student_gae(rewards, values[:-1], values[1:], terminated, truncated, gamma, lam)

    assert "added gamma * V(final observation)" in assert_gae(stops).headline
    assert failure(runs_on).report.formula["truncated"]["A[t+1]"] == pytest.approx(0.93 * 0.78)
    report = failure(next_row).report
    assert report.faults == ["bootstrap-from-reset"]
    assert "next-step autoreset" in report.headline


def test_a_step_with_both_flags_is_tried():
    def limit_wins(rewards, values, next_values, terminated, truncated, gamma, lam):
        ends = terminated & ~truncated
        return student_gae(rewards, values, next_values, ends, truncated, gamma, lam)

    assert "terminated, with both flags" in failure(limit_wins).report.formula


@pytest.mark.parametrize("mix", [np.any, np.sum])
def test_a_fault_that_needs_several_environments_is_found(mix):
    def function(rewards, values, dones, gamma, lam):
        ends = np.reshape([mix(row) + 0 * row for row in dones], dones.shape)
        return loop(rewards, values, ends, gamma, lam)

    assert (
        "batches of shape (T, B), on which it runs, and is wrong" in assert_gae(function).headline
    )
    function.__doc__ = "Each array has shape (T, B)."
    assert "It is right for one environment" in str(failure(function))


def test_a_parameter_for_the_number_of_environments_shows_that_batches_are_meant():
    def function(rewards, values, dones, gamma, lam, num_envs):
        return loop(rewards, values, (dones.T | dones.reshape(len(dones), -1).any(1)).T, gamma, lam)

    assert "It is right for one environment" in str(failure(function))


@pytest.mark.parametrize(("pad", "fault"), [(0, "last-bootstrap-dropped"), (1, "other-formula")])
def test_an_ignored_last_value_is_not_excused(pad, fault):
    def function(rewards, values, dones, last_value, gamma, lam):
        rows = np.concatenate([values, pad * values[:1]])[: len(rewards) + 1]
        return loop(rewards, rows, dones, gamma, lam)

    report = failure(function).report
    assert (report.faults, report.doubts) == ([fault], [])


def test_an_ignored_flag_is_not_excused():
    def function(rewards, values, dones, truncated, gamma, lam):
        return loop(rewards, values, dones, gamma, lam)

    assert "A[t+1]" in failure(function).report.formula["truncated"]


def test_code_that_is_right_only_on_lists_is_held_to_its_hints():
    def function(rewards, values, dones, gamma, lam):
        ends = [done is True for done in dones]
        return loop(*map(np.array, (rewards, values, ends)), gamma, lam)

    assert "Or it is given NumPy arrays, on which it is wrong" in assert_gae(function).headline
    function.__annotations__ = {"dones": list[bool]}
    assert assert_gae(function).doubts == []
    function.__annotations__ = {"dones": np.ndarray}
    assert failure(function).report.faults == ["no-episode-cut"]


@pytest.mark.parametrize("default", [False, True])
def test_both_branches_of_normalising_are_tried(default):
    def branching(if_true, if_false):
        def function(rewards, values, dones, gamma, lam, normalize=default):
            first = loop(rewards, values, dones, gamma, lam)
            return (if_true if normalize else if_false)(first, first + values[:-1])

        return function

    both = branching(lambda a, r: (normalised(a), normalised(r)), lambda a, r: (a, r))
    assert "if normalize is True, and the advantages are then normalised" in said(both)
    error = failure(branching(lambda a, r: a - a.mean() / a.std(), lambda a, r: a))
    assert error.report.faults == ["wrong-normalising"]
    assert "normalize is True" in str(error)
    assert "normalize is False" in str(
        failure(branching(lambda a, r: normalised(a), lambda a, r: -a))
    )


def test_the_ends_of_gamma_and_lambda_are_tried():
    def validates(r, v, d, gamma, lam):
        assert 0 < gamma < 1
        return loop(r, v, d, gamma, lam) * lam / lam

    assert assert_gae(validates).verdict == "match"
    error = failure(lambda r, v, d, gamma, lam: loop(r, v, d, gamma, lam or 0.95))
    assert error.report.faults == ["different-lambda"]
    assert "not at lambda 0" in str(error)
    error = failure(lambda r, v, d, gamma, lam: loop(r, v, d, min(gamma, 0.99), lam))
    assert "not at gamma 1" in str(error)


def test_an_integer_array_fails_but_is_said_to_be_right_on_floats():
    def function(rewards, values, dones, gamma, lam):
        out = np.zeros_like(rewards)
        out[:] = loop(rewards, values, dones, gamma, lam)
        return out

    report = failure(function).report
    assert (report.faults, report.contrasts) == (["integer-dtype"], [])
    assert "float rewards, on which it is right. It was passed integer rewards" in report.headline
    assert failure(partial(student_gae, bugs=["integer-dtype"])).report.doubts == []


def along_rows(deltas, decay):
    out = deltas.copy()
    for t in reversed(range(deltas.shape[1] - 1)):
        out[:, t] += decay * out[:, t + 1]
    return out


def test_a_mask_for_padding_is_refused():
    def function(rewards, values, mask, gamma, lam):
        values = np.pad(values * mask, [(0, 0), (0, 1)])
        return along_rows(rewards * mask + gamma * values[:, 1:] - values[:, :-1], gamma * lam)

    with pytest.raises(Refusal, match="mask for padding"):
        assert_gae(function)
    assert said(lambda r, v, gamma, lam: function(r, v, np.ones_like(r), gamma, lam))


def test_batch_first_code_is_not_read_as_episodes_of_one_step():
    def function(rewards, values, gamma, lam):
        values = np.pad(values, [(0, 0), (0, 1)])
        return along_rows(rewards + gamma * values[:, 1:] - values[:, :-1], gamma * lam).clip(-30)

    assert "of shape (B, T)" in str(failure(function))


@pytest.mark.parametrize(
    ("wrap", "fault"),
    [
        (lambda a, r: np.concatenate([0 * a[1:], a[-1:]]), "rows-not-filled"),
        (lambda a, r: 0 * a + a[0], "one-row-repeated"),
    ],
)
def test_other_slips_in_storing_are_not_told_to_reverse_a_list(wrap, fault):
    error = failure(handing_back(wrap))
    assert error.report.faults == [fault]
    assert "reverse" not in str(error)


def test_a_mismatch_gives_numbers_and_no_advice_for_files():
    text = str(failure(handing_back(lambda a, r: a.clip(-30, 30))))
    assert "At step 0 of env 0 you have advantage 30, where 39.2551 is right." in text
    assert "file" not in text.lower()


def test_next_terminated_follows_the_last_step():
    def function(rewards, values, terminated, next_value, next_terminated, gamma, lam):
        return buffer_rows(rewards, values, terminated, next_value, next_terminated, gamma, lam)

    assert "terminated is 1 on the first step after an ending" in said(function)


@pytest.mark.parametrize("assertion", [assert_gae, assert_nstep])
def test_a_refusal_suggests_a_wrapper_and_hides_our_frames(assertion):
    with pytest.raises(ValueError, match="wrap the function in a lambda") as caught:
        assertion(lambda rewards, critic: 0)
    assert len(caught.traceback.filter(caught)) == 1


def test_a_crash_shows_only_the_users_frames():
    caught = pytest.ExceptionInfo.from_exception(failure(lambda r, v, d: 1 / 0).__cause__)
    assert [entry.name for entry in caught.traceback.filter(caught)] == ["<lambda>"]


def test_a_fault_that_needs_a_long_rollout_or_fractions_is_found():
    def short_sighted(rewards, values, dones, gamma, lam):
        return loop(rewards, values, (dones.T | (np.arange(len(dones)) == 63)).T, gamma, lam)

    def whole(rewards, values, dones, gamma, lam):
        return loop(rewards.astype(int), values, dones, gamma, lam)

    assert failure(short_sighted).report.verdict != "match"
    assert failure(whole).report.verdict != "match"


def test_state_that_outlasts_a_call_is_found():
    class Forgetful:
        carried = 0.0

        def __call__(self, rewards, values, dones, gamma, lam):
            out = np.zeros(len(rewards))
            for t in reversed(range(len(rewards))):
                future = (values[t + 1] + lam * self.carried) * (1 - dones[t])
                out[t] = self.carried = rewards[t] - values[t] + gamma * future
            return out

    assert "same rollout again" in str(failure(Forgetful()))


def test_changing_a_list_or_a_tensor_fails():
    def appends(rewards, values, dones, next_value, gamma, lam):
        values.append(next_value)
        return loop(*map(np.array, (rewards, values, dones)), gamma, lam)

    def in_place(rewards, values, dones, gamma, lam):
        result = loop(rewards.numpy(), values.numpy(), dones.numpy(), gamma, lam)
        rewards.zero_()
        return result

    assert "changed its caller's value list" in str(failure(appends))
    assert "changed its caller's reward array" in str(failure(in_place))


def test_an_error_is_shown_with_its_line_and_what_was_passed():
    def broken(rewards, values, dones, gamma, lam):
        return [rewards[t + 1] for t in range(len(rewards))]

    error = failure(broken)
    assert isinstance(error.__cause__, IndexError)
    assert "return [rewards[t + 1] for t in range(len(rewards))]" in str(error)
    assert "rewards: ndarray of int64, shape (20,)" in str(error)


@pytest.mark.parametrize(
    ("wrap", "text"),
    [
        (lambda a, r: None, "It handed back None"),
        (lambda a, r: a[1:], "shape (19,), where one number for each step would have shape (20,)"),
        (lambda a, r: (a, r[1:]), "and ndarray of float64, shape (19,)"),
        (lambda a, r: a.sum(), "did not hand back one number for each step"),
        (lambda a, r: a * np.nan, "NaN or infinity"),
        (lambda a, r: a * 1e200, "Mismatch"),
    ],
)
def test_a_useless_result_is_described(wrap, text):
    assert text in str(failure(handing_back(wrap)))


@pytest.mark.parametrize(
    ("function", "text"),
    [
        (lambda rewards, values, dones, critic: 0, "'critic' cannot be bound(.|\n)*gae_lambda"),
        (lambda rewards, values, dones, next_value, foo, gamma, lam: 0, "'foo' cannot be bound"),
        (lambda rewards, dones: 0, "named as the value"),
        (lambda rewards, rews, values: 0, "'rewards' and 'rews' could both be"),
        (lambda rewards, values, truncated: 0, "where episodes terminate"),
        (Agent.advantages, "method of an object"),
        (np.zeros(3), "without calling it"),
    ],
)
def test_a_function_that_cannot_be_bound_is_refused(function, text):
    with pytest.raises(Refusal, match=text):
        assert_gae(function)


def test_binding_keeps_the_defaults_of_other_parameters():
    def function(a, other=1, b=2, /, *rest, c, last=3, **options):
        return a, other, b, rest, c, last, options

    binding = bind(function, {"x": "a", "y": "b", "z": "c", "unused": "d"})
    assert binding.call({"x": 7, "y": 8, "z": 9, "unused": 0}) == (7, 1, 8, (), 9, 3, {})


def test_an_nstep_function_may_have_any_order_and_take_tensors():
    def function(gamma, n_steps, *, truncations, terminations, rewards):
        return student_nstep(rewards.numpy(), terminations.numpy(), truncations, n_steps, gamma)

    assert assert_nstep(function).verdict == "match"


@pytest.mark.slow
def test_a_function_on_arrays_or_lists_does_not_load_torch():
    script = (
        "import sys, viz_core; from tests.checker.written import extra_row, plain_lists;"
        "viz_core.assert_gae(extra_row.gae); viz_core.assert_gae(plain_lists.compute_gae);"
        "print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
