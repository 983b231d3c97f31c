"""torch.compile's code generator. It would time kernels, and keep their memory in pools that heddle does not have."""
from collections.abc import Callable
from types import ModuleType


def time_nothing(module: ModuleType) -> None:
    """Each candidate runs once and is checked, and the first wins."""
    def run_once(self: object, candidate: Callable[[], object], *arguments: object, **options: object) -> float:
        candidate()
        return 1.0

    for kind in vars(module).values():
        if isinstance(kind, type) and "benchmark_gpu" in vars(kind):
            setattr(kind, "benchmark_gpu", run_once)


def launch_directly(module: ModuleType) -> None:
    """The same kernels then run, with no graph."""
    setattr(module, "cudagraphify", lambda model, *arguments, **options: model)
