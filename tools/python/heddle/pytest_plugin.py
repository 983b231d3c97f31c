"""A finding fails the test that caused it. Until something loads libheddle, this plugin changes nothing."""
import functools
import os
import shlex
import warnings
from collections.abc import Generator
from typing import Any

import pytest

from ._activation import activate
from ._library import is_in_command, is_loaded, library
from ._report import Report, read_report
from ._search import EXPLORE, RUN, SHRINK, Option, Refusal, search

_ERRORS = pytest.StashKey[int]()
_FAILURE = pytest.StashKey[str]()


class FindingWarning(UserWarning):
    """A finding that fails no test, or a limit that a run has met."""


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("heddle")
    group.addoption("--heddle", action="store_true", help="run CUDA on heddle's device, as under heddle run")
    group.addoption("--heddle-replay", metavar="TOKEN", help="repeat the schedule in which a test failed")
    group.addoption("--heddle-shrink", metavar="TOKEN", help="find the simplest schedule in which it still fails")
    parser.addini("heddle", "as --heddle", type="bool", default=False)


def _stands_in(config: pytest.Config, options: Any) -> bool:
    return bool(options.heddle or options.heddle_replay or options.heddle_shrink or config.getini("heddle"))


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, Any, None]:
    # This comes before pytest captures stderr, and before a conftest.py imports anything.
    errors = early_config.stash[_ERRORS] = os.dup(2)
    os.environ["HEDDLE_TESTS"] = f"{os.getpid()} {errors}"
    if is_loaded():
        library().heddle_lend_to_tests(errors)
    if _stands_in(early_config, early_config.known_args_namespace):
        activate()
    yield


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "heddle_explore(**options): run the test under many schedules, until one fails")
    # A worker of pytest-xdist gets its options only now.
    if _stands_in(config, config.option):
        activate()


def _command(item: pytest.Item, *flags: str) -> str:
    path, _, name = item.nodeid.partition("::")
    test = os.path.relpath(item.config.rootpath / path, item.config.invocation_params.dir) + "::" + name
    return shlex.join(["pytest", *flags, test])


def _judge(item: pytest.Item, report: Report, is_search: bool) -> None:
    """Keeps what fails the test, for its report."""
    failing = ("error", "warning") if library().heddle_is_strict() else ("error",)
    causes = [finding for finding in report.findings if finding.is_cause]
    for text in [finding.text for finding in causes if finding.severity not in failing] + list(report.notices):
        if "first failure" not in text:
            warnings.warn_explicit(text.rstrip(), FindingWarning, str(item.path), (item.location[1] or 0) + 1)
    texts = []
    for finding in [finding for finding in causes if finding.severity in failing]:
        flags = [f"--heddle-replay={finding.replay}"] if is_search else ["--heddle"] * item.config.option.heddle
        replay = "" if is_in_command() and not is_search else f"\n  replay: {_command(item, *flags)}"
        texts.append(finding.text.rstrip() + replay + "\n")
    if texts:
        story = "".join(line + "\n" for line in report.story)
        item.stash[_FAILURE] = item.stash.get(_FAILURE, "") + "\n".join(texts) + story
        if item.get_closest_marker("xfail") is None:
            library().heddle_record()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, Any, None]:
    marker = item.get_closest_marker("heddle_explore")
    if marker is None or not isinstance(item, pytest.Function):
        yield
        return
    body, option, asked = item.obj, item.config.option, dict(marker.kwargs)
    vary = asked.pop("vary", None)
    token = option.heddle_shrink or option.heddle_replay

    @functools.wraps(body)
    def under_schedules(**arguments: object) -> None:
        verb = SHRINK if option.heddle_shrink else RUN if token else EXPLORE
        options: dict[str, Option] = {"replay": token} if token else {"fail_fast": True, **asked}
        library().heddle_begin_test(item.nodeid.rpartition("/")[2].encode())
        try:
            report = search(verb, lambda: body(**arguments), options, str(item.path),
                            (Exception, pytest.fail.Exception), vary)
        except Refusal as refusal:
            raise pytest.fail.Exception(f"heddle: {refusal}", pytrace=False) from None
        _judge(item, report, is_search=True)

    if is_loaded() or is_in_command() or _stands_in(item.config, option):
        item.obj = under_schedules
    yield
    item.obj = body


@pytest.hookimpl(hookwrapper=True, trylast=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    """After each of a test's set-up, call and teardown. A wrong result that comes with a finding may follow from it."""
    if is_loaded():
        _judge(item, read_report(library().heddle_take_findings(), with_replay=is_in_command()), is_search=False)
    failure, item.stash[_FAILURE] = item.stash.get(_FAILURE, ""), ""
    if failure and call.excinfo is not None and not call.excinfo.errisinstance(pytest.skip.Exception):
        failure += f"\nThe test itself then failed:\n{call.excinfo.exconly()}"
    if failure:
        fail = functools.partial(pytest.fail, failure, pytrace=False)
        call.excinfo = pytest.CallInfo.from_call(fail, call.when).excinfo
    yield
