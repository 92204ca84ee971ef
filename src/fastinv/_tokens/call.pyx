"""One call on a batch of rows: bind the arguments, share the rows among threads, report bad rows.

A subclass says where each row's settings, text and uniforms come from.
"""

cimport numpy as cnp
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from .._driver.parallel cimport Task, Worker, claim
from .._kernels.tokens.candidates cimport Candidates, entropy, open_candidates
from .._kernels.tokens.chain cimport back_to_raw, learn, shape, shape_raw, take_turn
from .._kernels.tokens.logits cimport Format, first_outside, read_logit
from .._kernels.tokens.readout cimport add_probabilities, log_probability, rank, write_likeliest
from .._kernels.tokens.recipe cimport Turn
from .._kernels.tokens.text cimport Text, update_index
from .inputs cimport as_id_lists, as_ids, as_masks, as_rows, check_rows, row_of, rows_of, with_rows
from .workspace cimport Workspace, borrow, give_back

from . import settings

cnp.import_array()

# Costs in ns.
cdef double COST_PER_ROW = 300
cdef double COST_PER_TOKEN = 0.15  # between that of top-k and that of a whole softmax
cdef double COST_PER_RANK = 100  # of sorting one of the top n


cdef int index_text(const Turn* turn, Py_ssize_t tokens) except -1 nogil:
    """Bring the text's index up to date, if the recipe needs it. Return False at a bad id."""
    if turn.recipe.indexes_text:
        return update_index(turn.text, tokens, turn.recipe.numbers.penalty_window)
    return True


cdef str describe_fault(Candidates* c, const Turn* turn, str where):
    """Say why a turn failed, unless it was for an id in the settings."""
    cdef const Text* text = turn.text
    cdef Py_ssize_t token
    if not open_candidates(c, turn.logits):
        token = first_outside(&c.row, -INFINITY)
        value = read_logit(&c.row, token)
        return f"logits must be finite or -inf, but token {token} in {where} is {value}"
    if not index_text(turn, turn.logits.size):
        part = "prompt" if text.indexed < text.prompt_size else "output"
        return (
            f"the {part} must hold ids in [0, {turn.logits.size}), "
            f"but has {text.ids[text.indexed]} for {where}"
        )
    shape(c, turn)
    token = first_outside(&c.row, -INFINITY)
    if token < 0:
        return f"no token is left in {where}: every logit is -inf or banned"
    return f"the bias and penalties make the logit of token {token} in {where} overflow"


cdef class Call(Task):
    """One call's inputs and outputs. Each of the four public methods runs it."""

    cdef int open(self, logits, mask, str mask_name, allowed) except -1:
        cdef Format format
        cdef cnp.ndarray array = as_rows(logits, "logits", &format)
        if array.ndim > 2:
            raise ValueError(f"logits must be 1-D or 2-D, but has shape {(<object>array).shape}")
        self.owners, self.is_batch, self.logits = [array], array.ndim == 2, rows_of(array, format)
        cdef Py_ssize_t rows = self.logits.count, tokens = self.logits.first.size
        self.masks = as_masks(mask, mask_name, rows, tokens)
        self.allowed = as_id_lists(allowed, "allowed", rows if self.is_batch else -1, tokens, True)
        self.tokens = &self.only_token
        if self.is_batch:
            self.token_array = self.output(-1, cnp.NPY_INT64)
            self.tokens = <int64_t*>self.token_array.data
        return 0

    cdef cnp.ndarray output(self, Py_ssize_t width, int type_number):
        """Return an array with `width` items for each row, or with no such axis if that is -1."""
        cdef cnp.npy_intp[2] dims = [self.logits.count, width]
        cdef int skipped = not self.is_batch
        return cnp.PyArray_EMPTY(1 + (width >= 0) - skipped, dims + skipped, type_number, False)

    cdef const void* each_row(self, str name, value, int type_number) except NULL:
        value = settings.numbers(name, value)
        if type(value) is list:
            check_rows(name, len(value), self.logits.count)
        cdef cnp.ndarray array = self.output(-1, type_number)
        array.flat = value
        self.owners.append(array)
        return array.data

    def draw(self):
        self.purpose = DRAW
        self.execute()
        return self.token_array if self.is_batch else self.tokens[0]

    def draw_with_logprobs(self, top_n, bint raw):
        cdef Py_ssize_t row
        if isinstance(top_n, (list, tuple)):
            top_n = [0 if n is None else n for n in top_n]
        self.purpose, self.is_raw = DRAW_WITH_LOGPROBS, raw
        self.top_n = <const int64_t*>self.each_row("top_n", top_n, cnp.NPY_INT64)
        self.top_width = top_n if type(top_n) is int else 0
        for row in range(self.logits.count):
            self.top_width = max(self.top_width, self.top_n[row])
        cdef cnp.ndarray logprobs = self.output(-1, cnp.NPY_FLOAT64)
        cdef cnp.ndarray top_tokens = self.output(self.top_width, cnp.NPY_INT64)
        cdef cnp.ndarray top_logprobs = self.output(self.top_width, cnp.NPY_FLOAT64)
        self.logprobs = <double*>logprobs.data
        self.top_tokens, self.top_logprobs = <int64_t*>top_tokens.data, <double*>top_logprobs.data
        self.execute()
        if self.is_batch:
            return self.token_array, logprobs, top_tokens, top_logprobs
        return self.tokens[0], self.logprobs[0], top_tokens, top_logprobs

    def probs(self):
        cdef cnp.ndarray probabilities = self.output(self.logits.first.size, cnp.NPY_FLOAT64)
        self.purpose, self.probabilities = PROBABILITIES, <double*>probabilities.data
        self.execute()
        return probabilities

    def score(self, tokens, bint raw):
        cdef cnp.ndarray ids = as_ids(
            tokens if self.is_batch else [tokens], "tokens", self.logits.first.size
        )
        check_rows("tokens", len(ids), self.logits.count)
        cdef cnp.ndarray logprobs = self.output(-1, cnp.NPY_FLOAT64)
        cdef cnp.ndarray ranks = self.output(-1, cnp.NPY_INT64)
        cdef cnp.ndarray entropies = self.output(-1, cnp.NPY_FLOAT64)
        self.purpose, self.is_raw, self.scored = SCORE, raw, <const int32_t*>ids.data
        self.logprobs, self.entropies = <double*>logprobs.data, <double*>entropies.data
        self.ranks = <int64_t*>ranks.data
        self.execute()
        if self.is_batch:
            return logprobs, ranks, entropies
        return self.logprobs[0], self.ranks[0], self.entropies[0]

    cdef int execute(self) except -1:
        cdef Py_ssize_t row
        cdef double cost = COST_PER_ROW + COST_PER_TOKEN * self.logits.first.size
        self.run(self.logits.count, cost + COST_PER_RANK * self.top_width, 1, self.threads)
        if self.has_bad_row:
            bad = [row for row in range(self.logits.count) if self.tokens[row] < 0]
            raise with_rows(ValueError(self.describe_row(bad[0])), bad)
        return 0

    cdef int bind(self, Py_ssize_t row, Turn* turn, Text* spare) except -1 nogil:
        """Set the turn's recipe, text, mu and uniforms."""
        with gil:
            raise NotImplementedError

    cdef void note(self, Py_ssize_t row, const Turn* turn) noexcept nogil:
        """Take what a turn has learnt."""

    cdef str describe_large_id(self, Py_ssize_t row):
        raise NotImplementedError

    cdef int open_row(self, Py_ssize_t row, Turn* turn, Text* spare) except -1 nogil:
        """Return whether the ids of the row's settings and text are in range."""
        turn.logits, turn.mask = row_of(&self.logits, row), self.masks.at(row)
        turn.allowed = self.allowed.at(row)
        self.bind(row, turn, spare)
        return turn.recipe.largest_id < turn.logits.size and index_text(turn, turn.logits.size)

    cdef int work(self, Worker* worker) except -1 nogil:
        cdef Workspace* workspace = borrow(self.logits.first.size)
        cdef Turn turn
        cdef Py_ssize_t row
        try:
            while claim(worker):
                for row in range(worker.start, worker.stop):
                    self.tokens[row] = -1
                    if self.open_row(row, &turn, &workspace.text):
                        self.tokens[row] = self.serve(&workspace.candidates, &turn, row)
                    if self.tokens[row] < 0:
                        self.has_bad_row = True
        finally:
            give_back(workspace)
        return 0

    cdef int64_t serve(self, Candidates* c, Turn* turn, Py_ssize_t row) noexcept nogil:
        """Write the row's outputs. Return its token, 0 if it draws none, or -1 if it is bad."""
        cdef Py_ssize_t token, first = row * self.top_width, i
        cdef Turn before = turn[0]
        if self.purpose == PROBABILITIES:
            if not shape(c, turn):
                return -1
            memset(self.probabilities + row * c.row.size, 0, 8 * c.row.size)
            add_probabilities(c, 1, self.probabilities + row * c.row.size)
            return 0
        if self.purpose == SCORE:
            if not (shape_raw(c, turn.logits) if self.is_raw else shape(c, turn)):
                return -1
            self.entropies[row] = entropy(c)
            self.logprobs[row] = log_probability(c, self.scored[row])
            self.ranks[row] = rank(c, self.scored[row])
            return 0
        token = take_turn(c, turn, self.purpose == DRAW_WITH_LOGPROBS and not self.is_raw)
        if token < 0:
            return -1
        learn(c, turn, token)
        self.note(row, turn)
        if self.purpose == DRAW:
            return token
        if self.is_raw and not back_to_raw(c, turn.logits):
            return -1
        # The token came from one side of XTC's mixture.
        if not self.is_raw and turn.recipe.has_xtc and not shape(c, &before):
            return -1
        self.logprobs[row] = log_probability(c, token)
        for i in range(first, first + self.top_width):
            self.top_tokens[i], self.top_logprobs[i] = -1, -INFINITY
        if self.top_n[row]:
            write_likeliest(c, self.top_n[row], self.top_tokens + first, self.top_logprobs + first)
        return token

    cdef str describe_row(self, Py_ssize_t row):
        cdef Workspace* workspace = borrow(self.logits.first.size)
        cdef Turn turn
        try:
            self.open_row(row, &turn, &workspace.text)
            if turn.recipe.largest_id >= turn.logits.size:
                return f"{self.describe_large_id(row)} for row {row}"
            return describe_fault(&workspace.candidates, &turn, f"row {row}")
        finally:
            give_back(workspace)
