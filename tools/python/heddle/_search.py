"""Runs a function under schedules of one's choosing, in this process."""
import os
import shlex
import traceback
from collections.abc import Callable, Mapping
from typing import Union

from ._library import Body, library
from ._report import Report, read_report

Option = Union[str, int, bool, None]
RUN, EXPLORE, SHRINK = 1, 2, 4


class Refusal(Exception):
    """heddle could not do its job."""


def _words(options: Mapping[str, Option]) -> bytes:
    flags = {"--" + name.replace("_", "-"): value for name, value in options.items()}
    return os.fsencode(shlex.join(flag if value is True else f"{flag}={value}" for flag, value in flags.items()
                                  if value is not None and value is not False))


def _note_failure(error: BaseException, own_file: str) -> None:
    frames = traceback.extract_tb(error.__traceback__)
    place = next((frame for frame in reversed(frames) if frame.filename == own_file), frames[-1])
    message = "".join(traceback.format_exception_only(type(error), error)).strip().partition("\n")[0]
    library().heddle_fail(message.encode(errors="replace"), os.fsencode(os.path.relpath(place.filename)), place.lineno)


def search(verb: int, body: Callable[[], object], options: Mapping[str, Option], own_file: str = "",
           failures: tuple[type[BaseException], ...] = (Exception,)) -> Report:
    """One of the `failures` becomes a finding of its schedule, in `own_file` if it can. Any other ends the search."""
    escaped: list[BaseException] = []

    def attempt() -> int:
        try:
            body()
        except failures as error:
            _note_failure(error, own_file or getattr(getattr(body, "__code__", None), "co_filename", ""))
        except BaseException as error:
            escaped.append(error)
        return len(escaped)

    report = read_report(library().heddle_search(verb, _words(options), Body(attempt)))
    if escaped:
        raise escaped[0]
    if report.fields.get("refusal"):
        raise Refusal(report.fields["refusal"])
    return report


def run(body: Callable[[], object], **options: Option) -> Report:
    """One schedule. The options are those of heddle run, such as seed=3, warps="lockstep" or replay=token."""
    return search(RUN, body, options)


def explore(body: Callable[[], object], **options: Option) -> Report:
    """Many schedules. The options are those of heddle explore, such as schedules=50 or strategy="pct"."""
    return search(EXPLORE, body, options)


def shrink(token: str, body: Callable[[], object]) -> Report:
    """The simplest schedule that still fails as the token's does, with its story."""
    return search(SHRINK, body, {"replay": token})
