#!/usr/bin/env python
from booktags.cli import main

if __name__ == "__main__":
    main()
