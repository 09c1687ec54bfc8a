#!/usr/bin/env python
from vendler.cli import main

if __name__ == "__main__":
    main()
