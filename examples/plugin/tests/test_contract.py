import pytest

from harmonizer.plugins import FORMATS, METRICS
from harmonizer.testing import checks, checks_for

CHECKS = [
    *checks("calbc-example"),
    *checks_for(FORMATS.create("span-list", origin=1)),
    *checks_for(METRICS.create("same-start", slack=2)),
]


@pytest.mark.parametrize("check", CHECKS, ids=str)
def test_contract(check):
    check()
