"""Write the default bit generator's words to standard output, for dieharder.

python tools/dieharder_feed.py STREAMS | dieharder -a -g 200
"""

import contextlib
import sys

import numpy as np

import fastinv as fi

streams = int(sys.argv[1])
root = fi.default_rng(2027, threads=1)
generators = [root] if streams == 1 else root.spawn(streams)
with contextlib.suppress(BrokenPipeError):
    while True:
        words = [rng.integers(2**64, size=2**16 // streams, dtype=np.uint64) for rng in generators]
        sys.stdout.buffer.write(np.column_stack(words))
