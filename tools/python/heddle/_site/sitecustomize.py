"""heddle run puts this folder on Python's path, so that each interpreter of a command starts with heddle active."""
import os
import sys

# The interpreter's own file of this name still runs.
sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
_own = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ModuleNotFoundError as _error:
    if _error.name != __name__:
        raise
finally:
    sys.modules.setdefault(__name__, _own)

if sys.hexversion >= 0x03090000:
    import heddle

    heddle.activate()
