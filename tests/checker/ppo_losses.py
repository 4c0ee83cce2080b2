"""PPO losses as people write them. Nothing here comes from the code under test."""

import math
from collections import namedtuple
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

# Right.


def max_of_negatives_loss(newlogprob, b_logprobs, mb_advantages, clip_coef):
    ratio = (newlogprob - b_logprobs).exp()
    centred = (mb_advantages - mb_advantages.mean()) / (mb_advantages.std() + 1e-8)
    free = -centred * ratio
    held = -centred * torch.clamp(ratio, 1 - clip_coef, 1 + clip_coef)
    return torch.max(free, held).mean()


def min_loss(advantages, log_prob, old_log_prob, clip_range=0.2):
    ratio = torch.exp(log_prob - old_log_prob)
    first = advantages * ratio
    second = advantages * torch.clamp(ratio, 1 - clip_range, 1 + clip_range)
    return -torch.min(first, second).mean()


def where_loss(logp, logp_old, adv, clip_ratio):
    ratio = torch.exp(logp - logp_old.detach())
    ceiling = torch.where(adv > 0, (1 + clip_ratio) * adv, (1 - clip_ratio) * adv)
    loss = -torch.minimum(ratio * adv, ceiling).mean()
    return loss, {"kl": (logp_old - logp).mean().item()}


def numpy_objective(ratio, advantage, epsilon):
    held = np.clip(ratio, 1 - epsilon, 1 + epsilon)
    return np.minimum(ratio * advantage, held * advantage)


def list_loss(new_log_probs, old_log_probs, advantages, eps):
    total = 0
    for new, old, advantage in zip(new_log_probs, old_log_probs, advantages, strict=True):
        ratio = math.exp(new - old)
        ratio = min(ratio, 1 + eps) if advantage >= 0 else max(ratio, 1 - eps)
        total = total - ratio * advantage
    return total / len(advantages)


def one_sample(r, A, eps=0.2):
    return min(r * A, max(min(r, 1 + eps), 1 - eps) * A)


def _terms(ratio, advantages, epsilon=0.2):
    return torch.min(ratio * advantages, ratio.clamp(1 - epsilon, 1 + epsilon) * advantages)


def clipped_surrogate(new_probs, old_probs, advantages, epsilon=0.1):
    return _terms(new_probs / old_probs, advantages, epsilon).sum()


def probs_that_are_logs(new_probs, old_probs, advantage, policy_clip):
    return -_terms(new_probs.exp() / old_probs.exp(), advantage, policy_clip).mean()


def from_log_ratio(log_ratio, /, *, advs, eps_low=0.2, eps_high=0.28):
    ratio = log_ratio.exp()
    return -torch.min(ratio * advs, ratio.clamp(1 - eps_low, 1 + eps_high) * advs).mean()


def guarded_loss(ratio, advantages, eps=1e-5, clip=True):
    advantages -= advantages.mean()
    advantages /= advantages.std() + eps
    return -np.minimum(ratio * advantages, ratio.clip(0.75, 1.25) * advantages).sum()


def single_precision_loss(log_probs, old_log_probs, advantages, epsilon):
    ratio = np.exp(np.float32(log_probs) - np.float32(old_log_probs))
    return -numpy_objective(ratio, np.float32(advantages), epsilon).mean()


def loss_with_options(logp, old_logp, adv, eps=0.2, mask=None, entropy=None, ent_coef=0.01):
    terms = _terms((logp - old_logp).exp(), adv, eps)
    loss = -(terms if mask is None else terms[mask]).mean()
    return loss if entropy is None else loss - ent_coef * entropy.mean()


def loss_between_bounds(ratio, adv, clip_low=0.8, clip_high=1.2):
    return -np.minimum(ratio * adv, ratio.clip(clip_low, clip_high) * adv).mean()


def masked_loss(curr_log_probs, batch_log_probs, A_k, mask):
    return -(_terms((curr_log_probs - batch_log_probs).exp(), A_k) * mask).sum() / mask.sum()


def indexed_loss(prob_ratios_t, adv_t, padding_mask):
    return -numpy_objective(prob_ratios_t, adv_t, 0.2)[padding_mask].mean()


def full_loss(ratio, advantages, values, returns, entropy, vf_coef, ent_coef):
    value_loss = nn.functional.mse_loss(values, returns)
    return -_terms(ratio, advantages).mean() + vf_coef * value_loss - ent_coef * entropy


def neglog_loss(neglogpac, old_neglogpac, advs):
    return -_terms((old_neglogpac - neglogpac).exp(), advs).mean()


def loss_with_entropy(logp, old_logp, adv, entropy_coef=0.01):
    return -_terms((logp - old_logp).exp(), adv).mean() + entropy_coef * logp.mean()


def loss_over_action_dimensions(log_probs, old_log_probs, advantages):
    return -_terms((log_probs - old_log_probs).sum(-1).exp(), advantages).mean()


def loss_that_converts(log_probs, old_log_probs, advantages):
    log_ratio = torch.as_tensor(log_probs) - torch.as_tensor(old_log_probs)
    return -_terms(log_ratio.exp(), torch.as_tensor(advantages)).mean()


def loss_after_statistics(ratio, advantages):
    objective = _terms(ratio, advantages).mean()
    return (ratio - 1).abs().gt(0.2).float().mean(), objective, -objective


def update(ratio, advantages):
    loss = -_terms(ratio, advantages).mean()
    return {"kl": -ratio.log().mean(), "loss": loss + 0.3, "policy_loss": loss, "note": "text"}


def loss_that_steps(ratio, advantages):
    loss = -_terms(ratio, advantages).mean()
    loss.backward()
    return loss.item()


def named_results(ratio, advantages):
    results = namedtuple("Results", "objective ratio")
    return results(_terms(ratio, advantages).mean(), ratio)


@dataclass
class Agent:
    clip: float

    def policy_loss(self, action_log_probs, old_action_log_probs, adv_targ):
        ratio = torch.exp(action_log_probs - old_action_log_probs)
        return -_terms(ratio, adv_targ, self.clip).mean()

    def normalised_loss(self, ratio, advantages):
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        return -numpy_objective(ratio, advantages, self.clip).mean()


class ClipLoss(nn.Module):
    def forward(self, log_pi, sampled_log_pi, advantage, clip):
        return -_terms((log_pi - sampled_log_pi).exp(), advantage, clip).mean()


# Wrong. Each takes the new and old log-probabilities, the advantages and ε, and gives the loss.


def _clip(ratio, eps):
    return ratio.clamp(1 - eps, 1 + eps)


def _ratio(new, old):
    return torch.exp(new - old)


WRONG = {
    "min-before-advantage": lambda new, old, a, e: (
        -torch.min(_ratio(new, old), _clip(_ratio(new, old), e)) * a
    ),
    "only-clipped": lambda new, old, a, e: -_clip(_ratio(new, old), e) * a,
    "no-clip": lambda new, old, a, e: -_ratio(new, old) * a,
    "max-for-min": lambda new, old, a, e: torch.min(
        -a * _ratio(new, old), -a * _clip(_ratio(new, old), e)
    ),
    "sign-flipped-twice": lambda new, old, a, e: (
        -torch.max(-a * _ratio(new, old), -a * _clip(_ratio(new, old), e))
    ),
    "ratio-inverted": lambda new, old, a, e: -_terms(_ratio(old, new), a, e),
    "not-exponentiated": lambda new, old, a, e: -_terms(new - old, a, e),
    "log-probs-divided": lambda new, old, a, e: -_terms(new / old, a, e),
    "old-not-detached": lambda new, old, a, e: -_terms(_ratio(new, new), a, e),
    "gradient-lost": lambda new, old, a, e: -_terms(_ratio(new.detach(), old), a, e),
    "broadcast": lambda new, old, a, e: -_terms(_ratio(new, old), a.unsqueeze(1), e).mean(0),
}
