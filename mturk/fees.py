"""What Amazon adds to rewards and bonuses."""

from crowd.money import percent_of

# From ten assignments on, a HIT costs another 20%.
MAX_CHEAP_ASSIGNMENTS = 9


def reward_fee(reward: int, assignments: int = 1) -> int:
    return max(percent_of(reward, 20 if assignments <= MAX_CHEAP_ASSIGNMENTS else 40), 1)


def bonus_fee(amount: int) -> int:
    return max(percent_of(amount, 20), 1)
