"""Results in the form that CI servers display."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from lost_cities.cli.output import printable


class Check(NamedTuple):
    name: str
    passed: bool | None  # None is shown as skipped
    message: str = ""
    seconds: float = 0.0


def write_junit(path: Path, suite_name: str, checks: Iterable[Check]) -> None:
    from junitparser import Failure, JUnitXml, Skipped, TestCase, TestSuite

    suite = TestSuite(_xml_text(suite_name))
    for name, passed, message, seconds in checks:
        case = TestCase(_xml_text(name), _xml_text(suite_name), seconds)
        case.system_out = _xml_text(message)
        if not passed:
            case.result = [(Skipped if passed is None else Failure)(_xml_text(message))]
        suite.add_testcase(case)
    report = JUnitXml()
    report.add_testsuite(suite)
    report.write(str(path), pretty=True)


def _xml_text(text: str) -> str:
    return re.sub("[\ufffe\uffff]", "?", printable(text))
