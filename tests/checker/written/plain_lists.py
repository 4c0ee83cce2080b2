"""Python lists, with masks that are 0 at an ending. It hands back returns."""


def compute_gae(next_value, rewards, masks, values, gamma=0.99, tau=0.95):
    extended = values.copy()
    extended.append(next_value)
    returns = []
    total = 0
    for i in range(len(rewards))[::-1]:
        target = rewards[i] + masks[i] * gamma * extended[i + 1]
        total = target - extended[i] + masks[i] * gamma * tau * total
        returns.append(extended[i] + total)
    return returns[::-1]
