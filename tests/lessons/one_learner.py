"""Both "Which n?" experiments for one learner at a time, from the plain deque and buffer."""

import numpy as np

from viz_core.algorithms.nstep import NStepQueue, Step
from viz_core.algorithms.replay import PrioritizedBuffer
from viz_core.lessons.nstep import q_learning, random_walk


def scores(seed, noise, queue_type=NStepQueue):
    """`(task, n, time)`, from the random numbers that `q_learning` gives this seed."""
    luck = q_learning.luck_of(seed)
    tasks = q_learning.SPARSE, q_learning.DENSE._replace(noise=noise)
    return [
        [_learn(task, queue_type(n, q_learning.GAMMA), luck) for n in q_learning.NS]
        for task in tasks
    ]


def _learn(task, queue, luck):
    cells = q_learning.CELLS
    q = [[0.0, 0.0] for _ in range(cells + 1)]
    buffer = PrioritizedBuffer(256, q_learning.ALPHA)
    starts, explores, random_actions, noises, uniforms = (kind.tolist() for kind in luck)
    state = starts[0]
    episode_steps = 0
    curve = [0.0]
    for time in range(q_learning.STEPS):
        left, right = q[state]
        action = random_actions[time] if left == right or explores[time] else int(right > left)
        move = 1 if action else -1
        next_state = max(state + move, 0)
        terminal = next_state == cells
        reward = task.prize * terminal + task.per_step * move + task.noise * noises[time]
        episode_steps += 1
        done = terminal or episode_steps == q_learning.TIME_LIMIT
        for merged in queue.push(Step(state, action, reward, next_state, terminal, done)):
            buffer.add(merged)
        state = next_state
        if done:
            state = starts[time + 1]
            episode_steps = 0
        if buffer.items:
            _replay(q, buffer, buffer.draw(uniforms[time]))
        if (time + 1) % q_learning.EVERY == 0:
            curve.append(sum(right > left for left, right in q[:-1]) / cells)
    return curve


def _replay(q, buffer, index):
    first, last, total, _, discount = buffer.items[index]
    error = total + discount * max(q[last.next_state]) - q[first.state][first.action]
    q[first.state][first.action] += q_learning.RATE * buffer.weight(index, q_learning.BETA) * error
    buffer.update_priority(index, error)


def walk_errors(seed, repetition):
    """`(n, alpha)`, on the walks that `random_walk` gives this repetition."""
    steps = random_walk.episodes(seed, repetition).T.tolist()
    return [_predict(steps, n) for n in random_walk.NS]


def _predict(steps, n):
    pay = {0: -1, random_walk.STATES + 1: 1}
    values = np.zeros((random_walk.STATES + 2, len(random_walk.ALPHAS)))
    queue = NStepQueue(n, 1)
    errors = []
    for state, next_state in steps:
        ended = next_state in pay
        step = Step(state, None, pay.get(next_state, 0), next_state, ended, ended)
        for first, last, total, _, discount in queue.push(step):
            target = total + discount * values[last.next_state]
            values[first.state] += random_walk.ALPHAS * (target - values[first.state])
        if ended:
            errors.append(np.sqrt(((values[1:-1].T - random_walk.TRUE_VALUES) ** 2).mean(1)))
    return np.mean(errors, axis=0)
