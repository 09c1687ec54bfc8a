"""What the readers of other tools share: these give spans by their characters, apart from the text."""
