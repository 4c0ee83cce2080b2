"""The corridor experiment as a plain loop through the deque and the buffer that the lesson shows."""

from random import Random

import numpy as np

from viz_core.algorithms.nstep import NStepQueue, Step
from viz_core.algorithms.replay import PrioritizedBuffer
from viz_core.lessons.nstep import q_learning as ql


def learn(task, queue, seed):
    rng = Random(seed)
    q = [[0.0, 0.0] for _ in range(ql.CELLS + 1)]
    buffer = PrioritizedBuffer(ql.CAPACITY, ql.ALPHA)
    state = rng.randrange(ql.CELLS)
    episode_steps = 0
    scores = [0.0]
    for step in range(1, ql.STEPS + 1):
        left, right = q[state]
        explores = left == right or rng.random() < ql.EXPLORE
        action = rng.randrange(2) if explores else int(right > left)
        move = 1 if action else -1
        next_state = max(state + move, 0)
        terminal = next_state == ql.CELLS
        reward = task.prize * terminal + task.per_step * move + rng.gauss(0, task.noise)
        episode_steps += 1
        done = terminal or episode_steps == ql.TIME_LIMIT
        for merged in queue.push(Step(state, action, reward, next_state, terminal, done)):
            buffer.add(merged)
        state = next_state
        if done:
            state = rng.randrange(ql.CELLS)
            episode_steps = 0
        if buffer.items:
            index = buffer.draw(rng.random())
            first, last, total, _, discount = buffer.items[index]
            error = total + discount * max(q[last.next_state]) - q[first.state][first.action]
            q[first.state][first.action] += ql.RATE * buffer.weight(index, ql.BETA) * error
            buffer.update_priority(index, error)
        if step % ql.EVERY == 0:
            scores.append(sum(right > left for left, right in q[:-1]) / ql.CELLS)
    return scores


def one_seed(seed, noise, queue=NStepQueue):
    """`(task, n, time)`, as `q_learning.curves` gives for each seed."""
    tasks = ql.SPARSE, ql.DENSE._replace(noise=noise)
    return np.array([[learn(task, queue(n, ql.GAMMA), seed) for n in ql.NS] for task in tasks])
