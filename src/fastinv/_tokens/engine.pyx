"""Run a sampler's calls: bind the arguments, share the rows among threads, report a bad row."""

cimport cython
cimport numpy as cnp
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint64_t

from .._driver.parallel cimport Task, Worker, claim
from .._kernels.bits.stream cimport threefry, word_to_uniform
from .._kernels.tokens.logits cimport (
    Format, Penalties, Row, add_bias, apply_mask, find_peaks, first_outside, open_row, penalise,
    read_logit, settle_peaks,
)
from .._kernels.tokens.token_law cimport (
    LLAMA_CPP, TRANSFORMERS, VLLM, Filters, Law, apply_filters, draw, write_likeliest,
    write_probabilities,
)
from .inputs cimport Lists, Rows, as_mask, as_reals, join_histories, row_of, rows_of
from .workspace cimport Workspace, borrow, give_back

import numpy as np

from .._driver.threads import checked_threads
from . import settings

cnp.import_array()

cdef dict ORDERS = {"transformers": TRANSFORMERS, "vllm": VLLM, "llama.cpp": LLAMA_CPP}
# Costs in ns.
cdef double COST_PER_TOKEN = 0.15  # between that of top-k and that of a whole softmax
cdef double COST_PER_RANK = 100  # of sorting one of the top n

# Everything that a sampler holds for one row.
cdef struct Request:
    Filters filters
    Penalties penalties
    const int64_t* biased
    const double* biases
    Py_ssize_t bias_count, largest_biased
    uint64_t key[4]


cdef inline of_row(value, Py_ssize_t row):
    return value[row] if type(value) is list else value


@cython.final
cdef class Engine:
    """The checked arguments of a TokenSampler, and the position of its stream."""

    cdef public uint64_t position
    cdef Request* requests
    cdef list bias_arrays
    cdef Py_ssize_t rows  # or -1 if one request serves any number of rows
    cdef str by_row  # an argument that fixes `rows`
    cdef bint has_row_seeds
    cdef int threads

    def __cinit__(self, dict arguments):
        cdef Request* request
        cdef cnp.ndarray ids, biases
        order = arguments["order"]
        if not isinstance(order, str) or order not in ORDERS:
            raise ValueError(f"order must be one of {list(ORDERS)}, but is {order!r}")
        self.by_row, self.rows = settings.row_count(arguments)
        self.threads, self.bias_arrays = checked_threads(arguments["threads"]), []
        self.requests = <Request*>PyMem_Calloc(abs(self.rows), sizeof(Request))
        if not self.requests:
            raise MemoryError
        for row in range(abs(self.rows)):
            given = {name: of_row(value, row) for name, value in arguments.items()}
            request = self.requests + <Py_ssize_t>row
            request.filters = Filters(
                ORDERS[order], int(min(given["top_k"], 2**31)), given["temperature"],
                given["top_p"], given["min_p"], given["typical_p"],
            )
            request.penalties = Penalties(
                given["repetition_penalty"], given["frequency_penalty"], given["presence_penalty"]
            )
            if row == 0 or type(arguments["logit_bias"]) is list:
                bias = given["logit_bias"]
                ids, biases = np.fromiter(bias, np.int64), np.fromiter(bias.values(), np.float64)
                largest_biased = max(bias, default=0)
                self.bias_arrays += [ids, biases]
            request.biased, request.biases = <int64_t*>ids.data, <double*>biases.data
            request.bias_count, request.largest_biased = len(bias), largest_biased

    def __dealloc__(self):
        PyMem_Free(self.requests)

    def set_keys(self, seed):
        cdef Py_ssize_t row
        self.has_row_seeds = type(seed) is list
        for row in range(abs(self.rows)):
            if row == 0 or self.has_row_seeds:
                key = settings.key(of_row(seed, row)).tolist()
            self.requests[row].key = key

    def sample(self, logits, history, mask, position, u, /):
        cdef Call call = prepare(self, logits, history, mask)
        call.sample(position, u)
        return call.token_array if call.is_batch else call.tokens[0]

    def sample_with_logprobs(self, logits, history, mask, position, u, Py_ssize_t top_n, /):
        cdef Call call = prepare(self, logits, history, mask)
        cdef cnp.ndarray logprobs = call.output(-1, cnp.NPY_FLOAT64)
        cdef cnp.ndarray top_tokens = call.output(top_n, cnp.NPY_INT64)
        cdef cnp.ndarray top_logprobs = call.output(top_n, cnp.NPY_FLOAT64)
        call.logprobs, call.top_n = <double*>logprobs.data, top_n
        call.top_tokens, call.top_logprobs = <int64_t*>top_tokens.data, <double*>top_logprobs.data
        call.sample(position, u)
        if call.is_batch:
            return call.token_array, logprobs, top_tokens, top_logprobs
        return call.tokens[0], call.logprobs[0], top_tokens, top_logprobs

    def probs(self, logits, history, mask, /):
        cdef Call call = prepare(self, logits, history, mask)
        cdef cnp.ndarray probabilities = call.output(call.logits.first.size, cnp.NPY_FLOAT64)
        call.probabilities = <double*>probabilities.data
        call.finish()
        return probabilities


cdef Call prepare(Engine engine, logits, history, mask):
    cdef Call call = Call.__new__(Call)
    cdef Format format
    cdef cnp.ndarray array = as_reals(logits, "logits", &format)
    if array.ndim > 2:
        raise ValueError(f"logits must be 1-D or 2-D, but has shape {(<object>array).shape}")
    call.engine, call.owners, call.is_batch = engine, [array], array.ndim == 2
    call.logits = rows_of(array, format)
    cdef Py_ssize_t rows = call.logits.count, tokens = call.logits.first.size, row
    if engine.rows >= 0:
        call.check_rows(engine.by_row, engine.rows)
    for row in range(abs(engine.rows)):
        if engine.requests[row].largest_biased >= tokens:
            raise ValueError(
                f"logit_bias must hold ids in [0, {tokens}), "
                f"but has {engine.requests[row].largest_biased} for row {row}"
            )
    if mask is not None:
        array = as_mask(mask, tokens, &format)
        call.owners.append(array)
        call.mask, call.is_masked = rows_of(array, format), True
        if array.ndim == 2:
            call.check_rows("mask", call.mask.count)
    if history is not None:
        call.owners.append(join_histories(history, call.is_batch, rows, tokens, &call.history))
    call.tokens = &call.only_token
    if call.is_batch:
        call.token_array = call.output(-1, cnp.NPY_INT64)
        call.tokens = <int64_t*>call.token_array.data
    return call


@cython.final
cdef class Call(Task):
    """One call's inputs and outputs. Pointers to those that it lacks are NULL."""

    cdef Engine engine
    cdef list owners
    cdef Rows logits, mask
    cdef bint is_batch, is_masked, has_bad_row
    cdef Lists history
    # A row's uniform comes from the first of these that is set:
    cdef const double* uniforms
    cdef const int64_t* positions
    cdef double u  # unless negative
    cdef uint64_t position

    cdef cnp.ndarray token_array
    cdef int64_t only_token
    cdef int64_t* tokens  # -1 for a bad row
    cdef double* probabilities
    cdef double* logprobs
    cdef Py_ssize_t top_n
    cdef int64_t* top_tokens
    cdef double* top_logprobs

    cdef int check_rows(self, str name, Py_ssize_t rows) except -1:
        if rows != self.logits.count:
            raise ValueError(f"{name} is given for {rows} rows, but logits has {self.logits.count}")
        return 0

    cdef cnp.ndarray output(self, Py_ssize_t width, int type_number):
        """Return an array with `width` items for each row, or with no such axis if that is -1."""
        cdef cnp.npy_intp[2] dims = [self.logits.count, width]
        cdef int skipped = not self.is_batch
        return cnp.PyArray_EMPTY(1 + (width >= 0) - skipped, dims + skipped, type_number, False)

    cdef const void* each_row(self, str name, value, int type_number) except NULL:
        value = settings.numbers(name, value)
        if type(value) is list:
            self.check_rows(name, len(value))
        cdef cnp.ndarray array = self.output(-1, type_number)
        array.flat = value
        self.owners.append(array)
        return array.data

    cdef int sample(self, position, u) except -1:
        self.u = -1
        if position is not None and u is not None:
            raise ValueError("give position or u, not both")
        if isinstance(u, float) and 0 <= <double>u <= 1:
            self.u = u
        elif u is not None:
            self.uniforms = <const double*>self.each_row("u", u, cnp.NPY_FLOAT64)
        elif type(position) is int and 0 <= position < 2**63:
            self.position = position
        elif position is not None:
            self.positions = <const int64_t*>self.each_row("position", position, cnp.NPY_INT64)
        else:
            return self.sample_next()
        return self.finish()

    cdef int sample_next(self) except -1:
        # Taken while this thread holds the GIL, so no two calls get the same position.
        self.position = self.engine.position
        self.engine.position += 1
        try:
            return self.finish()
        except BaseException:
            if self.engine.position == self.position + 1:  # or else another thread has drawn since
                self.engine.position = self.position
            raise

    cdef int finish(self) except -1:
        cdef Py_ssize_t row = 0
        cdef double cost = 300 + COST_PER_TOKEN * self.logits.first.size
        cost += COST_PER_RANK * self.top_n
        self.run(self.logits.count, cost, 1, self.engine.threads)
        if self.has_bad_row:
            while self.tokens[row] >= 0:
                row += 1
            raise ValueError(self.describe_fault(row))
        return 0

    cdef int work(self, Worker* worker) except -1 nogil:
        cdef Workspace* workspace = borrow(self.logits.first.size)
        cdef Py_ssize_t row
        try:
            while claim(worker):
                for row in range(worker.start, worker.stop):
                    self.tokens[row] = self.do_row(&workspace.law, row)
        finally:
            give_back(workspace)
        return 0

    cdef inline const Request* request(self, Py_ssize_t row) noexcept nogil:
        return self.engine.requests + (row if self.engine.rows >= 0 else 0)

    cdef double edit(self, Law* law, Py_ssize_t row) noexcept nogil:
        """Apply the mask, biases and penalties. Return the largest logit, or inf if one is bad."""
        cdef const Request* request = self.request(row)
        cdef int64_t start, stop
        open_row(&law.row, row_of(&self.logits, row))
        if not find_peaks(&law.row) and first_outside(&law.row, -INFINITY) >= 0:
            return INFINITY
        if self.is_masked:
            apply_mask(&law.row, row_of(&self.mask, row))
        add_bias(&law.row, request.biased, request.biases, request.bias_count)
        if self.history.ids:
            start, stop = self.history.starts[row], self.history.starts[row + 1]
            penalise(&law.row, self.history.ids + start, stop - start, request.penalties, law.keys)
        return settle_peaks(&law.row)

    cdef double uniform(self, Py_ssize_t row) noexcept nogil:
        cdef uint64_t[4] counter, words
        if self.uniforms or self.u >= 0:
            return self.uniforms[row] if self.uniforms else self.u
        counter[0] = <uint64_t>self.positions[row] if self.positions else self.position
        counter[1] = 0 if self.engine.has_row_seeds else row
        # The last word keeps these apart from the states of a Generator with the same seed.
        counter[2], counter[3] = 0, 1
        threefry(self.request(row).key, counter, words)
        return word_to_uniform(words[0])

    cdef int64_t do_row(self, Law* law, Py_ssize_t row) noexcept nogil:
        cdef double top = self.edit(law, row)
        cdef Py_ssize_t first = row * self.top_n, token
        if not -INFINITY < top < INFINITY:
            self.has_bad_row = True
            return -1
        apply_filters(law, top, self.request(row).filters)
        if self.probabilities:
            write_probabilities(law, self.probabilities + row * law.row.size)
            return 0
        token = draw(law, self.uniform(row), self.logprobs + row if self.logprobs else NULL)
        if self.top_n:
            write_likeliest(law, self.top_n, self.top_tokens + first, self.top_logprobs + first)
        return token

    cdef str describe_fault(self, Py_ssize_t row):
        cdef Workspace* workspace = borrow(self.logits.first.size)
        cdef Row* logits = &workspace.law.row
        self.edit(&workspace.law, row)
        cdef Py_ssize_t token = first_outside(logits, -INFINITY)
        cdef double value = read_logit(logits, max(token, 0))
        give_back(workspace)
        if token < 0:
            return f"no token is left in row {row}: every logit is -inf or banned"
        if value < INFINITY:
            return f"the bias and penalties make the logit of token {token} in row {row} overflow"
        return f"logits must be finite or -inf, but token {token} in row {row} is {value}"
