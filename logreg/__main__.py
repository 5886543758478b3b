"""`python -m logreg` is the `logreg` command."""

from logreg.cli import main

main()
