import ast
import copy
import inspect
import re
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import torch

from tests.checker import ppo_losses as losses
from tests.checker.ppo_losses import WRONG
from tests.harness import ROOT
from viz_core import assert_ppo_loss
from viz_core.checker.functions.failure import Failure
from viz_core.errors import Refusal


def failure(function, **options):
    with pytest.raises(Failure) as caught:
        assert_ppo_loss(function, **options)
    return str(caught.value)


def faults(text):
    return re.findall(r"^\[(.*?)\] Your code", text, re.MULTILINE)


def table(text):
    rows = [line.split() for line in text.splitlines()]
    return [" ".join(row) for row in rows if row[2:3] in (["below"], ["within"], ["above"])]


@pytest.mark.parametrize(
    ("function", "said"),
    [
        (losses.max_of_negatives_loss, ["b_logprobs as the old", "their mean", "(ddof 1)"]),
        (losses.min_loss, ["clipped loss", "autograd", "the mean", "does not detach"]),
        (losses.where_loss, ["result[0]"]),
        (losses.numpy_objective, ["clipped objective", "differences", "without taking"]),
        (losses.list_loss, ["clipped loss", "differences"]),
        (losses.one_sample, ["one sample at a time", "by its sign it is taken for an objective"]),
        (losses.clipped_surrogate, ["clipped objective", "the sum"]),
        (losses.probs_that_are_logs, ["new_probs as the new log-probabilities", "clipped loss"]),
        (losses.from_log_ratio, ["eps_high as the upper clip range", "a mix-up of the two"]),
        (losses.guarded_loss, ["clips at ε = 0.25", "the sum", "(ddof 0)"]),
        (losses.single_precision_loss, ["differences"]),
        (losses.loss_with_options, ["eps as the clip range", "untested: mask, entropy, ent_coef."]),
        (losses.loss_between_bounds, ["clips at ε = 0.2", "untested: clip_low, clip_high."]),
        (losses.masked_loss, ["all ones for mask", "A_k as the advantages"]),
        (losses.indexed_loss, ["all ones for padding_mask", "prob_ratios_t as the ratio"]),
        (losses.full_loss, ["0 for values, returns, entropy, vf_coef, ent_coef"]),
        (losses.neglog_loss, ["old_neglogpac as the old negative log-probabilities"]),
        (
            lambda neg_log_probs, old_neg_log_probs, adv: losses.neglog_loss(
                neg_log_probs, old_neg_log_probs, adv
            ),
            ["neg_log_probs as the new negative"],
        ),
        (losses.loss_with_entropy, ["0 for entropy_coef"]),
        (
            losses.loss_over_action_dimensions,
            ["log_probs of shape (N, 1), advantages of shape (N,)"],
        ),
        (losses.loss_that_converts, ["autograd"]),
        (losses.loss_after_statistics, ["result[2]"]),
        (losses.update, ["result['policy_loss']", "clipped loss"]),
        (losses.loss_that_steps, ["autograd"]),
        (losses.named_results, ["result['objective']", "clipped objective"]),
        (losses.ClipLoss(), ["'ClipLoss' says that it is a loss"]),
        (losses.ClipLoss().forward, ["'ClipLoss' says that it is a loss"]),
        (partial(losses.min_loss, clip_range=0.15), ["clips at ε = 0.15"]),
    ],
)
def test_right_code_passes_and_is_described(function, said):
    text = str(assert_ppo_loss(function))
    for words in [*said, "Not covered"]:
        assert words in text


@pytest.mark.parametrize("epsilon", [0.003, 0.05, 0.1, 0.1234, 0.2, 1 / 3, 0.5, 0.9])
def test_an_epsilon_on_self_is_recovered(epsilon):
    agent = losses.Agent(epsilon)
    assert assert_ppo_loss(agent.policy_loss).epsilon == pytest.approx(epsilon, abs=1e-4)
    assert assert_ppo_loss(agent.normalised_loss).epsilon == pytest.approx(epsilon, abs=1e-3)


def written(slip, style):
    def plain_loss(log_probs, old_log_probs, advantages, epsilon):
        return slip(log_probs, old_log_probs, advantages, epsilon).mean()

    def summed_loss(advantages, logp_old, logp):
        return slip(logp, logp_old, advantages, 0.25).sum()

    def normalised_objective(logp, logp_old, adv, eps):
        return -slip(logp, logp_old, (adv - adv.mean()) / adv.std(), eps).mean()

    def per_sample_loss(logp, logp_old, adv):
        return slip(logp, logp_old, adv, 0.1)

    return [plain_loss, summed_loss, normalised_objective, per_sample_loss][style]


@pytest.mark.parametrize("style", range(4))
@pytest.mark.parametrize("name", WRONG)
def test_each_slip_is_named_under_any_convention(name, style):
    text = failure(written(WRONG[name], style))
    if (name, style) == ("old-not-detached", 2):  # the mean of normalised advantages is always 0
        assert "the same with every ratio at 1" in text
    else:
        assert faults(text) == [name]
    assert len(table(text)) == 6
    assert any("*" in row for row in table(text)) or name == "broadcast"  # one sample is right


def test_the_table_has_the_six_cases_and_marks_those_that_differ():
    assert table(failure(written(WRONG["min-before-advantage"], 0))) == [
        "1 0.5 below −0.5 −0.5 −1 −1",
        "1 1.1 within −1.1 −1.1 −1 −1",
        "1 1.5 above −1.2 −1.2 0 0",
        "−1 0.5 below 0.5 0.8 * 1 0 *",
        "−1 1.1 within 1.1 1.1 1 1",
        "−1 1.5 above 1.2 1.5 * 0 1 *",
    ]


def test_a_slip_with_no_name_gets_the_table_and_no_name():
    def objective(ratio, advantage, epsilon):
        return np.minimum(
            ratio * advantage, (ratio * advantage).clip(1 - epsilon, 1 + epsilon)
        ).sum()

    text = failure(objective)
    assert text.startswith("Mismatch")
    assert "−1 0.5 below −0.5 −0.8 * −1 0 *" in table(text)


def test_the_name_is_the_claim_and_without_one_either_sign_passes():
    def ppo_objective(logp, old_logp, adv):
        return losses.min_loss(adv, logp, old_logp)

    def ppo_loss(logp, old_logp, adv):
        return -WRONG["max-for-min"](logp, old_logp, adv, 0.2).mean()

    assert faults(failure(ppo_objective)) == ["sign-flipped-twice"]
    assert faults(failure(ppo_loss)) == ["max-for-min", "sign-flipped-twice"]
    assert (
        assert_ppo_loss(lambda logp, old_logp, a: ppo_objective(logp, old_logp, a)).kind == "loss"
    )
    unnamed = failure(lambda logp, old_logp, adv: ppo_loss(logp, old_logp, adv))
    assert faults(unnamed) == ["max-for-min"]


@pytest.mark.parametrize(
    ("used", "fault", "clue"),
    [
        (lambda eps: 0.2, "epsilon-ignored", "Given ε = 0.13, it clips at ε = 0.2."),
        (lambda eps: 0.3, "epsilon-ignored", "Given ε = 0.2, it clips at ε = 0.3."),
        (lambda eps: eps / 2, "different-epsilon", "Given ε = 0.2, it clips at ε = 0.1."),
    ],
)
def test_an_epsilon_that_is_not_used_as_given_is_a_fault(used, fault, clue):
    text = failure(lambda ratio, adv, eps: losses.numpy_objective(ratio, adv, used(eps)).mean())
    assert faults(text) == [fault]
    assert clue in text


@pytest.mark.parametrize(
    ("function", "clue"),
    [
        (lambda ratio, a: losses.numpy_objective(ratio, a, 0.2).sum() / 64, "0.0156 times"),
        (lambda ratio, a: losses.numpy_objective(ratio, a, 0.2).mean() + 0.5, "still gives 0.5"),
        (
            lambda ratio, a: np.minimum(ratio * a, ratio.clip(0.8, 1.28) * a),
            "good action's ratio at 1.28",
        ),
        (lambda ratio, a: ratio * a * np.nan, "it gives – a sample"),
    ],
)
def test_a_slip_with_no_name_gets_what_clue_there_is(function, clue):
    text = failure(function)
    assert clue in text
    assert not faults(text)


def test_probabilities_that_fit_only_as_logarithms_get_both_readings():
    headline = assert_ppo_loss(losses.probs_that_are_logs).headline
    assert headline.startswith("Match, on one reading")
    assert "as new_probs and old_probs. Then rename them log_probs and old_log_probs" in headline
    assert "Or you pass probabilities, as the names say, and your ratio is wrong" in headline
    assert assert_ppo_loss(losses.clipped_surrogate).headline.startswith("Match: ")


def test_two_clip_ranges_that_are_ignored_are_a_fault():
    def objective(ratio, adv, clip_low=0.2, clip_high=0.2):
        return losses.numpy_objective(ratio, adv, 0.2)

    assert faults(failure(objective)) == ["epsilon-ignored"]


def test_an_inverted_ratio_may_come_from_misnamed_negative_log_probabilities():
    text = failure(lambda logp, old_logp, adv: losses.neglog_loss(logp, old_logp, adv))
    assert faults(text) == ["ratio-inverted"]
    assert "name them neg_log_probs" in text


@pytest.mark.parametrize(
    "combine",
    [
        lambda free, held: min(free.mean(), held.mean()),
        lambda free, held: max(free.mean(), held.mean()),
        lambda free, held: np.min([free, held]),
        lambda free, held: np.median(np.minimum(free, held)),
    ],
)
def test_a_loss_that_mixes_its_samples_is_told_so_with_a_true_table(combine):
    def loss(ratio, adv):
        return -combine(ratio * adv, ratio.clip(0.8, 1.2) * adv)

    with pytest.raises(Failure, match="not a mean or sum of one term for each sample") as caught:
        assert_ppo_loss(loss)
    report = caught.value.report
    assert (report.verdict, report.faults, len(report.cases)) == ("mismatch", [], 6)
    assert "It takes the mean" not in str(report)
    for case in report.cases:
        ratio, adv = np.array([[case.ratio], [case.advantage]])
        slope = (loss(ratio + 1e-6, adv) - loss(ratio, adv)) / 1e-6
        assert (case.value[0], case.gradient[0]) == pytest.approx((loss(ratio, adv), slope))


def test_normalised_samples_that_are_mixed_get_no_table():
    def objective(ratio, adv):
        return np.median(losses.numpy_objective(ratio, (adv - adv.mean()) / adv.std(), 0.2))

    text = failure(objective)
    assert "not a mean or sum" in text
    assert not table(text)


def test_code_that_cannot_take_one_sample_still_passes():
    def objective(ratio, adv):
        assert ratio.squeeze().shape == adv.shape
        return losses.numpy_objective(ratio, adv, 0.3).mean()

    assert assert_ppo_loss(objective).epsilon == 0.3


@pytest.mark.parametrize(
    ("clip", "said"),
    [
        (
            lambda ratio: ratio.clamp(max=1.2),
            "It does not clip a bad action's ratio, even at 0.05. It should clip it at 1 − ε = 0.8.\n"
            "Value and gradient are wrong for bad actions (A < 0) below the band.\n"
            "Value and gradient are right for all good actions (A > 0), and for bad actions "
            "(A < 0) within and above the band.",
        ),
        (
            lambda ratio: ratio.clamp(-0.2, 0.2),
            "It clips a good action's ratio at 0.2. It should clip it at 1 + ε = 1.2.",
        ),
        (
            lambda ratio: ratio.detach().clamp(0.8, 1.2),
            "Only the gradient is wrong for good actions (A > 0) within the band, and for bad",
        ),
    ],
)
def test_the_wrong_cases_are_put_in_words(clip, said):
    assert said in failure(lambda ratio, a, eps: torch.min(ratio * a, clip(ratio) * a).mean())


def test_an_array_of_a_fixed_size_is_a_clear_failure():
    for size in (20, 64):
        text = failure(partial(losses.masked_loss, mask=torch.ones(size)))
        assert text.startswith("Your function's mask has a fixed size")
    text = failure(lambda ratio, adv: losses.indexed_loss(ratio, adv, np.ones(20, bool)))
    assert text.startswith("Your function ran on a batch of 20 samples, but not on one of 40.")


def test_an_autograder_can_read_the_report():
    assert assert_ppo_loss(losses.min_loss).verdict == "match"
    with pytest.raises(Failure) as caught:
        assert_ppo_loss(written(WRONG["no-clip"], 0))
    report = caught.value.report
    assert (report.verdict, report.faults) == ("fault", ["no-clip"])
    assert report.headline == "Fault: No clip at all."


@pytest.mark.parametrize("function", [lambda x: 0, lambda r, a: 1 / 0, lambda r, a: r * a])
def test_pytest_shows_none_of_the_librarys_frames(function):
    with pytest.raises((Failure, Refusal)) as caught:
        assert_ppo_loss(function)
    assert all(entry.ishidden(caught) for entry in caught.traceback[1:])
    assert caught.value.__context__ is None or caught.value.__suppress_context__


@pytest.mark.parametrize("column", range(3))
@pytest.mark.parametrize("reduce", [torch.mean, torch.sum, torch.clone])
def test_a_broadcast_is_named_whichever_array_is_the_column(column, reduce):
    def loss(logp, old_logp, adv):
        arrays = [logp, old_logp, adv]
        arrays[column] = arrays[column].view(-1, 1)
        return -reduce(losses._terms((arrays[0] - arrays[1]).exp(), arrays[2]))

    assert faults(failure(loss)) == ["broadcast"]


def test_the_loops_own_shapes_convict_or_acquit():
    def column_loss(log_prob, old_log_prob, advantages):
        return losses.min_loss(advantages[:, None], log_prob, old_log_prob)

    flat = torch.zeros(64)
    like = {"log_prob": flat[:, None], "old_log_prob": flat[:, None], "advantages": flat}
    assert faults(failure(losses.min_loss, like=like)) == ["broadcast"]
    assert "like=" in failure(column_loss)
    assert assert_ppo_loss(column_loss, like=like).passed


def test_old_log_probabilities_with_a_graph_are_a_fault_unless_the_function_detaches_them():
    stored = torch.zeros(8)
    live = torch.zeros(8, requires_grad=True) + 1
    like = {"log_prob": live, "old_log_prob": live, "advantages": stored}
    assert faults(failure(losses.min_loss, like=like)) == ["old-not-detached"]
    assert assert_ppo_loss(losses.min_loss, like=like | {"old_log_prob": stored}).passed
    report = assert_ppo_loss(
        losses.where_loss, like={"logp": live, "logp_old": live, "adv": stored}
    )
    assert report.detaches_old
    assert "detach" not in str(report)


@pytest.mark.parametrize("cut", [torch.Tensor.item, torch.Tensor.detach, lambda x: x.data * 1])
def test_a_result_without_a_graph_has_lost_its_gradient(cut):
    text = failure(lambda logp, old_logp, adv: cut(losses.min_loss(adv, logp, old_logp)))
    assert faults(text) == ["gradient-lost"]


def test_a_right_statistic_does_not_excuse_a_wrong_loss():
    def results(logp, old_logp, adv):
        wrong = WRONG["max-for-min"](logp, old_logp, adv, 0.2).mean()
        return wrong, -losses.min_loss(adv, logp, old_logp)

    def by_name(logp, old_logp, adv):
        wrong, right = results(logp, old_logp, adv)
        return {"objective": right, "loss": wrong}

    assert faults(failure(results)) == faults(failure(by_name)) == ["max-for-min"]


def test_it_works_where_gradients_are_switched_off():
    with torch.no_grad():
        assert assert_ppo_loss(losses.min_loss).passed


@pytest.mark.parametrize(
    ("function", "like", "said"),
    [
        (lambda ratio, adv, states: 0, None, "'states' cannot be bound"),
        (lambda logp, ref_logp, adv: 0, None, "'ref_logp' cannot be bound"),
        (lambda log_probs, adv: 0, None, "the old log-probabilities"),
        (lambda ratio, eps: 0, None, "the advantages"),
        (lambda ratio, adv: None, None, "must return the loss"),
        (losses.Agent.policy_loss, None, "'self'"),
        (0.5, None, "without calling it"),
        (losses.numpy_objective, {"rho": [1]}, "'rho'"),
        (losses.numpy_objective, {"ratio": [1]}, "lacks 'advantage'"),
        (losses.numpy_objective, {"ratio": np.ones((3, 2)), "advantage": [1]}, r"\(3, 2\)"),
        (losses.numpy_objective, [1], "dictionary"),
    ],
)
def test_what_cannot_be_tested_is_refused_by_name(function, like, said):
    with pytest.raises(Refusal, match=said):
        assert_ppo_loss(function, like=like)


def test_a_function_that_raises_fails_with_its_own_error_and_line():
    def loss(ratio, advantages):
        return ratio.clmap(0.8, 1.2) * advantages

    text = failure(loss)
    assert "clmap(0.8, 1.2) * advantages" in text
    assert "AttributeError" in text


@pytest.mark.slow
def test_checking_numpy_code_never_loads_torch():
    script = """
import sys, numpy as np, viz_core
viz_core.assert_ppo_loss(lambda r, a: np.minimum(r * a, r.clip(0.8, 1.2) * a))
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


# Mutants: one operator, comparison, constant, name or call changed at a time.

OPERATORS = [ast.Add, ast.Sub, ast.Mult, ast.Div]
CALLS = {"min": "max", "minimum": "maximum", "exp": "expm1", "mean": "median", "std": "var"}
CALLS |= {new: old for old, new in CALLS.items()}


def replacements(node, variables):
    if isinstance(node, ast.BinOp):
        yield from (ast.BinOp(node.left, op(), node.right) for op in OPERATORS)
        yield from (node.left, node.right, ast.BinOp(node.right, node.op, node.left))
    elif isinstance(node, ast.UnaryOp):
        yield node.operand
    elif isinstance(node, ast.Compare):
        yield ast.Compare(node.left, [ast.Lt()], node.comparators)
    elif isinstance(node, ast.Constant) and isinstance(node.value, int):
        yield from (ast.Constant(node.value + step) for step in (1, -1, 0.1))
    elif isinstance(node, ast.Attribute) and node.attr in CALLS:
        yield ast.Attribute(node.value, CALLS[node.attr], ast.Load())
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        if node.id in CALLS:
            yield ast.Name(CALLS[node.id], ast.Load())
        if node.id in variables:
            yield ast.Name(variables[variables.index(node.id) - 1], ast.Load())
            yield ast.parse(f"getattr({node.id}, 'detach', lambda: {node.id})()").body[0].value


def mutants(function):
    tree = ast.parse(inspect.getsource(function))
    variables = function.__code__.co_varnames
    sources = set()
    for node in list(ast.walk(tree)):
        for replacement in replacements(node, variables):
            mutant = copy.deepcopy(tree, {id(node): replacement})
            sources.add(ast.unparse(mutant))
    for source in sorted(sources)[:: 1 + len(sources) // 60]:  # a sample, to keep the test short
        names = vars(losses).copy()
        exec(source, names)
        yield source, names[function.__name__]


def behaviour(function, order, tensors):
    """Value and gradient on a random batch, which has nothing to do with the checker's."""
    random = np.random.default_rng(7)
    old = random.uniform(-3, -1, 200)
    arrays = {"new": old + random.normal(0, 0.3, 200), "old": old, "a": random.normal(0.5, 1, 200)}
    arrays["ratio"] = np.exp(arrays["new"] - old)
    if tensors:
        arrays = {name: torch.tensor(a, requires_grad=name == "new") for name, a in arrays.items()}
    with np.errstate(all="ignore"):
        result = function(*((arrays | {"eps": 0.17})[name] for name in order.split()))
    if not tensors:
        return np.ravel(result)
    result = (result[0] if isinstance(result, tuple) else result).mean()
    gradient = torch.zeros(200)
    if result.requires_grad:
        (gradient,) = torch.autograd.grad(result, arrays["new"], materialize_grads=True)
    return np.append(gradient, result.item())


def uncentred_loss(newlogprob, b_logprobs, mb_advantages, clip_coef):
    ratio = (newlogprob - b_logprobs).exp()
    free = -mb_advantages * ratio
    held = -mb_advantages * torch.clamp(ratio, 1 - clip_coef, 1 + clip_coef)
    return torch.max(free, held).mean()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "order", "tensors"),
    [
        (uncentred_loss, "new old a eps", True),
        (losses.where_loss, "new old a eps", True),
        (losses.numpy_objective, "ratio a eps", False),
        (losses.list_loss, "new old a eps", False),
    ],
)
def test_a_mutant_passes_if_and_only_if_its_results_are_the_same(function, order, tensors):
    right = behaviour(function, order, tensors)
    verdicts = []
    for source, mutant in mutants(function):
        try:
            results = behaviour(mutant, order, tensors)
        except Exception:
            continue
        try:
            report = assert_ppo_loss(mutant)
        except AssertionError:
            report = None
        if report and report.conventions.reduction == "sum":
            results = results / 200
        is_same = results.shape == right.shape and np.allclose(results, right)
        assert bool(report) == is_same, source
        verdicts.append(is_same)
    assert verdicts.count(False) > 20
