"""Wiring: settings, root URLs, the Celery app, the `vendler` command and the demo."""
