"""`python -m logreg.cli`."""

from logreg.cli import main

if __name__ == "__main__":
    main()
