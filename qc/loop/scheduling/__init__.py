"""When the loop moves on, what it looks at, and which stages are open."""
