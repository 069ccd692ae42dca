"""Content-based identifiers for values that must be compared by a short key."""

from hashlib import sha256


def compute_fingerprint(*values: object) -> str:
    """Return 12 hexadecimal digits of the SHA-256 of the values' `repr`, which must include all their content.

    The built-in `hash` is no substitute: it collides for -1 and -2, and for 1, 1.0 and True.
    """
    return sha256(repr(values).encode()).hexdigest()[:12]
