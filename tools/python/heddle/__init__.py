"""heddle for Python: run CUDA with no GPU, and find its races, hangs and memory errors. See docs/python.md."""
from ._activation import activate
from ._compare import compare
from ._report import Finding, Location, Report
from ._search import Refusal, explore, run, shrink, varied

__all__ = ["Finding", "Location", "Refusal", "Report", "activate", "compare", "explore", "run", "shrink", "varied"]
