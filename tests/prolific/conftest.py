from tests.crowd.stand_ins import mturk, prolific  # noqa: F401
