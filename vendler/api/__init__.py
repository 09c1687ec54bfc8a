"""The manager's part of the REST API. It lies above every package, since it calls the actions of them all."""
