"""`python -m ensue`."""

from ensue.cli.main import main

main()
