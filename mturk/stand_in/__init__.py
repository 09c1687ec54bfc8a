"""A stand-in for MTurk, written from its API description. It is not MTurk."""

from mturk.stand_in.server import MTurkStandIn

__all__ = ["MTurkStandIn"]
