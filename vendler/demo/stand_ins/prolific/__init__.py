"""A stand-in for Prolific, written from its API description. It is not Prolific."""

from vendler.demo.stand_ins.prolific.server import ProlificStandIn

__all__ = ["ProlificStandIn"]
