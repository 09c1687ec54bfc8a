"""Trying a plan on simulated people, who use the real actions on a scratch copy of a study."""
