"""A stand-in for Prolific, written from its API description. It is not Prolific."""

from prolific.stand_in.server import ProlificStandIn

__all__ = ["ProlificStandIn"]
