"""Share a range of independent items among threads, without the GIL, and heed Ctrl-C."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.time cimport monotonic_ns

from .._kernels.float_mode cimport CallersMode, enter_default_mode, restore_mode
from .._kernels.vector.intrinsics cimport RELEASE, atomic_store, fetch_and_add

from .threads import run_with_helpers, thread_count

# Times in ns.
cdef double LEAST_WORK_PER_THREAD = 100_000  # waking a thread takes some tens of microseconds
cdef double LONGEST_PIECE = 500_000  # the most that one thread waits for another at the end
cdef double SIGNAL_INTERVAL = 50_000_000  # taking the GIL may wait 5 ms for another thread
cdef double PIECES_PER_THREAD = 8  # at least, so that a helper that starts late still gets a share


cdef int claim(Worker* worker) except -1 nogil:
    """Take the next piece into worker.start and worker.stop; return 0 if none is left."""
    cdef Queue* queue = worker.queue
    cdef size_t start = fetch_and_add(&queue.next, queue.piece)
    if start >= queue.size:
        return 0
    if worker.leads and start and monotonic_ns() > worker.next_signal_check:
        if worker.next_signal_check:
            with gil:
                PyErr_CheckSignals()
        worker.next_signal_check = monotonic_ns() + SIGNAL_INTERVAL
    worker.start, worker.stop = start, min(start + queue.piece, queue.size)
    return 1


cdef class Task:
    """Subclasses write `work` as `while claim(worker): ...`. Each thread calls it once."""

    cdef int work(self, Worker* worker) except -1 nogil:
        with gil:
            raise NotImplementedError

    cdef int run(self, Py_ssize_t size, double cost, Py_ssize_t grain, int threads) except -1:
        """Do `size` items of about `cost` ns each, in pieces that start at multiples of `grain`.

        `threads` is the most to use, or 0 for the default.
        """
        cdef double worthwhile = min(size * cost / LEAST_WORK_PER_THREAD, <double>size / grain)
        if threads == 1 or worthwhile < 2:
            threads = 1
        else:
            threads = <int>min(<double>thread_count(threads), worthwhile)
        cdef double piece = LONGEST_PIECE / cost
        if threads > 1:
            piece = min(piece, size / (PIECES_PER_THREAD * threads))
        self.queue = Queue(0, size, grain * max(<Py_ssize_t>(piece / grain), 1))
        if threads == 1:
            return take_part(self, True)
        run_with_helpers(self._lead, self._assist, self._stop, threads - 1)
        return 0

    def _lead(self):
        take_part(self, True)

    def _assist(self):
        try:
            take_part(self, False)
        finally:
            self._stop()

    def _stop(self):
        atomic_store(&self.queue.next, self.queue.size, RELEASE)


cdef int take_part(Task task, bint leads) except -1:
    cdef Worker worker = Worker(&task.queue, 0, 0, leads, 0)
    cdef CallersMode mode = enter_default_mode()  # a helper inherits that of whoever started it
    try:
        with nogil:
            task.work(&worker)
    finally:
        restore_mode(mode)
    return 0
