"""Runs a function under schedules of one's choosing, in this process."""
import os
import shlex
import traceback
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Optional, Union

from ._library import Body, library
from ._report import Report, read_report

Option = Union[str, int, bool, None]
Vary = Optional[Mapping[str, Iterable[Union[str, int]]]]
RUN, EXPLORE, SHRINK = 1, 2, 4


class Refusal(Exception):
    """heddle could not do its job."""


def _words(options: Mapping[str, Option]) -> bytes:
    flags = {"--" + name.replace("_", "-"): value for name, value in options.items()}
    return os.fsencode(shlex.join(flag if value is True else f"{flag}={value}" for flag, value in flags.items()
                                  if value is not None and value is not False))


def _dimensions(vary: Vary) -> bytes:
    def values_of(values: Iterable[Union[str, int]]) -> str:
        if isinstance(values, range) and values:
            return f"{min(values[0], values[-1])}..{max(values[0], values[-1])}:{abs(values.step)}"
        words = [values] if isinstance(values, str) else [str(value) for value in values]
        if any("," in word or ".." in word for word in words):
            raise Refusal(f"a varied value cannot hold ',' or '..': {words}. Give a range or a list")
        return ",".join(words)

    return os.fsencode(shlex.join(f"{name}={values_of(values)}" for name, values in (vary or {}).items()))


def _note_failure(error: BaseException, own_file: str) -> None:
    frames = traceback.extract_tb(error.__traceback__)
    place = next((frame for frame in reversed(frames) if frame.filename == own_file), frames[-1])
    message = "".join(traceback.format_exception_only(type(error), error)).strip().partition("\n")[0]
    library().heddle_fail(message.encode(errors="replace"), os.fsencode(os.path.relpath(place.filename)), place.lineno)


def search(verb: int, body: Callable[[], object], options: Mapping[str, Option], own_file: str = "",
           failures: tuple[type[BaseException], ...] = (Exception,), vary: Vary = None) -> Report:
    """One of the `failures` becomes a finding of its schedule, in `own_file` if it can. Any other ends the search."""
    escaped: list[BaseException] = []

    def attempt() -> int:
        try:
            body()
        except Refusal as refusal:
            escaped.append(refusal)
        except failures as error:
            _note_failure(error, own_file or getattr(getattr(body, "__code__", None), "co_filename", ""))
        except BaseException as error:
            escaped.append(error)
        return len(escaped)

    report = read_report(library().heddle_search(verb, _words(options), _dimensions(vary), Body(attempt)))
    if escaped:
        raise escaped[0]
    if report.fields.get("refusal"):
        raise Refusal(report.fields["refusal"])
    return report


def run(body: Callable[[], object], vary: Vary = None, **options: Option) -> Report:
    """One schedule. The options are those of heddle run, such as seed=3, warps="lockstep" or replay=token.

    The token of a search that has varied its inputs needs the same `vary`, here and in `shrink`.
    """
    return search(RUN, body, options, vary=vary)


def explore(body: Callable[[], object], vary: Vary = None, **options: Option) -> Report:
    """Many schedules. The options are those of heddle explore, such as schedules=50 or strategy="pct".

    With vary={"n": range(1, 5000), "block": [64, 128]} it searches those too, and the body calls `varied` for them.
    """
    return search(EXPLORE, body, options, vary=vary)


def shrink(token: str, body: Callable[[], object], vary: Vary = None) -> Report:
    """The simplest schedule that still fails as the token's does, with its story."""
    return search(SHRINK, body, {"replay": token}, vary=vary)


def varied(name: str) -> Any:
    """This run's value of a name that the search varies: an int if it is a whole number, and otherwise a str."""
    value: Optional[bytes] = library().heddle_varied(name.encode())
    if value is None:
        raise Refusal(f"no search that is running varies '{name}'")
    return int(value) if value.removeprefix(b"-").isdigit() else os.fsdecode(value)
