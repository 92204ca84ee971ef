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
# AddressSanitizer pads every frame, and reserves more memory than an emulator can.
NOT_SANITIZED = re.compile(r"stack_size|qemu")


def pytest_runtest_setup(item):
    if sys.platform == "win32" and (call := UNIX_ONLY.search(inspect.getsource(item.function))):
        pytest.skip(f"needs {call[0]}")
    is_sanitized = "libasan" in os.environ.get("LD_PRELOAD", "")
    if is_sanitized and (call := NOT_SANITIZED.search(inspect.getsource(item.function))):
        pytest.skip(f"{call[0]} does not work under AddressSanitizer")
