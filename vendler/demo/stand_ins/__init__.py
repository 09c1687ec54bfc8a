"""Local imitations of the crowd platforms, for the demo and the tests."""
