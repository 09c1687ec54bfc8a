"""What the loop has come to: the funnel, the accuracy estimates and the report."""
