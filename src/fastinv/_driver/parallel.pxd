cdef struct Queue:
    size_t next, size, piece
    size_t skipped  # places before the first item, which `next` and `size` count too


cdef class Task:
    cdef Queue queue

    cdef int work(self, Worker* worker) except -1 nogil
    cdef int run(
        self, Py_ssize_t size, double cost, Py_ssize_t grain, int threads, Py_ssize_t skipped=*
    ) except -1


cdef struct Worker:
    Queue* queue
    Py_ssize_t start, stop  # the piece in hand
    bint leads
    double next_signal_check


cdef int claim(Worker* worker) except -1 nogil
