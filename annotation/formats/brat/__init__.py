"""brat's standoff format: NAME.txt and NAME.ann for each document."""
