"""What becomes of a test whose program is not installed."""

import os

import pytest


def missing(reason):
    """Skips the test. Under CI, where everything is installed, it fails."""
    (pytest.fail if os.environ.get("CI", "").lower() in ("true", "1") else pytest.skip)(reason)
