import inspect
import os
import re
import sys

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Windows has no fork and no timer signals, and its `kill` ends the process.
UNIX_ONLY = re.compile(r"os\.fork|os\.kill|setitimer")


def is_about_the_stack(item):
    return "stack_size" in inspect.getsource(item.function)


def pytest_runtest_setup(item):
    if sys.platform == "win32" and (call := UNIX_ONLY.search(inspect.getsource(item.function))):
        pytest.skip(f"needs {call[0]}")
    if "libasan" in os.environ.get("LD_PRELOAD", "") and is_about_the_stack(item):
        pytest.skip("AddressSanitizer pads every frame of the stack")
