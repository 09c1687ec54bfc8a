"""A stand-in for MTurk, written from its API description. It is not MTurk."""

from vendler.demo.stand_ins.mturk.server import MTurkStandIn

__all__ = ["MTurkStandIn"]
