"""Share a range of independent items among threads, without the GIL, and heed Ctrl-C."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject
from cpython.pythread cimport (
    NOWAIT_LOCK, WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_release_lock,
    PyThread_type_lock,
)
from cpython.time cimport monotonic_ns

from .._kernels.float_mode cimport CallersMode, enter_default_mode, restore_mode
from .._kernels.vector.intrinsics cimport (
    ACQUIRE, RELEASE, atomic_load, atomic_store, compare_and_swap, fetch_and_add,
)

import threading

from . import threads as settings

# Times in ns.
cdef double LEAST_WORK_PER_THREAD = 100_000  # waking a thread takes some tens of microseconds
cdef double LONGEST_PIECE = 500_000  # the most that one thread waits for another at the end
cdef double SIGNAL_INTERVAL = 50_000_000  # taking the GIL may wait 5 ms for another thread
cdef double LONGEST_SPIN = 100_000  # about what it costs to sleep and be woken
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
    worker.start = max(start, queue.skipped) - queue.skipped
    worker.stop = min(start + queue.piece, queue.size) - queue.skipped
    return 1


cdef class Task:
    """Subclasses write `work` as `while claim(worker): ...`. Each thread calls it once."""

    cdef int work(self, Worker* worker) except -1 nogil:
        with gil:
            raise NotImplementedError

    cdef int run(
        self, Py_ssize_t size, double cost, Py_ssize_t grain, int threads, Py_ssize_t skipped=0
    ) except -1:
        """Do `size` items of about `cost` ns each, in pieces of whole grains.

        `threads` is the most to use, or 0 for the default. The first grain lacks `skipped` items.
        """
        cdef double worthwhile = min(size * cost / LEAST_WORK_PER_THREAD, <double>size / grain)
        if threads == 1 or worthwhile < 2:
            threads = 1
        else:
            threads = <int>min(<double>settings.thread_count(threads), worthwhile)
        cdef double piece = LONGEST_PIECE / cost
        if threads > 1:
            piece = min(piece, size / (PIECES_PER_THREAD * threads))
        self.queue = Queue(0, skipped + size, grain * max(<Py_ssize_t>(piece / grain), 1), skipped)
        cdef Helper helper
        cdef list helpers = reserve_helpers(threads - 1) if threads > 1 else None
        cdef Worker worker = Worker(&self.queue, 0, 0, True, 0)
        cdef CallersMode mode = enter_default_mode()
        try:
            if helpers:
                for helper in helpers:
                    helper.call(self)
            with nogil:
                self.work(&worker)
        finally:
            restore_mode(mode)
            if helpers:
                close(&self.queue)
                errors = [helper.dismiss() for helper in helpers]
        if helpers:
            for error in errors:
                if error is not None:
                    raise error
        return 0


cdef inline void close(Queue* queue) noexcept nogil:
    atomic_store(&queue.next, queue.size, RELEASE)


# A helper's state. Only the step from CALLED to WORKING, and the one to DONE, are the helper's own.
cdef enum:
    IDLE
    RESERVED
    CALLED
    WORKING
    DONE


@cython.final
cdef class Helper:
    """A thread that works and waits without the GIL.

    Each handover of the GIL would put a thread to sleep, and a call of a million values is over in
    the time of a few wake-ups. A pool of Python threads needs about four for each call.
    """

    cdef size_t state, is_signalled
    cdef PyThread_type_lock signal, finished  # each is released to wake whoever waits for it
    cdef PyObject* task  # which the caller keeps alive until `dismiss` returns
    cdef object error

    def __cinit__(self):
        self.state = RESERVED
        self.signal, self.finished = PyThread_allocate_lock(), PyThread_allocate_lock()
        if not (self.signal and self.finished):
            raise MemoryError
        PyThread_acquire_lock(self.signal, WAIT_LOCK)
        PyThread_acquire_lock(self.finished, WAIT_LOCK)

    def serve(self):
        while True:
            try:
                with nogil:
                    while True:
                        self.serve_one_call()
            except BaseException as error:
                self.error = error
            self.finish()

    cdef int serve_one_call(self) except -1 nogil:
        PyThread_acquire_lock(self.signal, WAIT_LOCK)
        compare_and_swap(&self.is_signalled, True, False)
        if not compare_and_swap(&self.state, CALLED, WORKING):  # too late: the call is over
            return 0
        cdef Worker worker = Worker(&(<Task>self.task).queue, 0, 0, False, 0)
        enter_default_mode()  # a thread starts in the mode of whoever started it
        (<Task>self.task).work(&worker)
        self.finish()
        return 0

    cdef void finish(self) noexcept nogil:
        close(&(<Task>self.task).queue)
        atomic_store(&self.state, DONE, RELEASE)
        PyThread_release_lock(self.finished)

    cdef void call(self, Task task) noexcept:
        self.task = <PyObject*>task
        compare_and_swap(&self.state, RESERVED, CALLED)
        if compare_and_swap(&self.is_signalled, False, True):  # or else it is waking up already
            PyThread_release_lock(self.signal)

    cdef dismiss(self):
        """Wait for the piece that it has in hand, and return its error or None."""
        cdef double deadline
        if compare_and_swap(&self.state, CALLED, IDLE):
            return None
        if not PyThread_acquire_lock(self.finished, NOWAIT_LOCK):
            with nogil:
                deadline = monotonic_ns() + LONGEST_SPIN
                while atomic_load(&self.state, ACQUIRE) != DONE and monotonic_ns() < deadline:
                    pass
                PyThread_acquire_lock(self.finished, WAIT_LOCK)
        error, self.error = self.error, None
        atomic_store(&self.state, IDLE, RELEASE)
        return error


cdef list POOL = []
settings.after_fork(POOL.clear)  # a child has none of the threads


cdef list reserve_helpers(int wanted):
    """Return up to so many. Calls at the same time share one pool, of a thread for each CPU."""
    cdef Helper helper
    cdef list helpers = []
    for helper in POOL:
        if len(helpers) < wanted and compare_and_swap(&helper.state, IDLE, RESERVED):
            helpers.append(helper)
    try:
        while len(helpers) < wanted and len(POOL) < settings.usable_cpus():
            helper = Helper()
            threading.Thread(target=helper.serve, name="fastinv", daemon=True).start()
            POOL.append(helper)
            helpers.append(helper)
    except RuntimeError:  # no new threads, as during interpreter exit: the caller does their share
        pass
    except BaseException:
        for helper in helpers:
            atomic_store(&helper.state, IDLE, RELEASE)
        raise
    return helpers
