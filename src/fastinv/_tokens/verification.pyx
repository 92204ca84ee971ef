"""Let a request verify drafted tokens straight from the two models' logits."""

cimport cython
cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, log

from .._kernels.tokens.candidates cimport Candidates, list_all
from .._kernels.tokens.chain cimport learn, shape, take_turn
from .._kernels.tokens.logits cimport Format
from .._kernels.tokens.readout cimport draw_replacement, log_probability
from .._kernels.tokens.recipe cimport Recipe, Turn
from .._kernels.tokens.text cimport Ids
from .call cimport ACCEPTANCE, REPLACEMENT, describe_fault, index_text
from .engine cimport Engine
from .inputs cimport Masks, Rows, as_ids, as_masks, as_rows, row_of, rows_of, with_rows
from .progress cimport Progress, bind_state
from .workspace cimport Workspace, borrow, give_back

from .._kernels.float_mode import in_default_mode

cnp.import_array()

cdef enum:
    BAD_TARGET = -1
    BAD_DRAFT = -2
    NOT_DRAFTED = -3


@cython.final
cdef class Model:
    """One model's logits and masks, with a row for each position."""

    cdef str name
    cdef cnp.ndarray array
    cdef Rows rows
    cdef Masks masks
    cdef const Recipe* recipe
    cdef Workspace* workspace
    cdef Turn turn

    def __cinit__(self, str name, logits, str mask_name, masks, Engine engine):
        cdef Format format
        self.name, self.array = name, as_rows(logits, name, &format)
        if self.array.ndim != 2:
            raise ValueError(f"{name} must be 2-D, but has shape {(<object>self.array).shape}")
        self.rows, self.recipe = rows_of(self.array, format), engine.recipes.at(0)
        self.masks = as_masks(masks, mask_name, self.rows.count, self.rows.first.size)
        self.workspace = borrow(self.rows.first.size)

    def __dealloc__(self):
        if self.workspace:
            give_back(self.workspace)

    cdef int open(self, const Turn* turn, Py_ssize_t row, Py_ssize_t tokens) except -1 nogil:
        self.turn = turn[0]
        self.turn.recipe, self.turn.allowed = self.recipe, Ids(NULL, 0)
        self.turn.logits, self.turn.mask = row_of(&self.rows, row), self.masks.at(row)
        return index_text(&self.turn, tokens)

    cdef fault(self, Py_ssize_t row):
        where = f"row {row} of {self.name}"
        message = describe_fault(&self.workspace.candidates, &self.turn, where)
        return with_rows(ValueError(message), [row])


cdef Py_ssize_t accept_or_replace(
    Model target, Model draft, Py_ssize_t row, Py_ssize_t token, const double* uniforms
) except -4 nogil:
    cdef Candidates* p = &target.workspace.candidates
    cdef Candidates* q = &draft.workspace.candidates
    if not shape(p, &target.turn):
        return BAD_TARGET
    # The token is accepted if its log q is below this, which any is if this is positive.
    cdef double bar = log_probability(p, token) - log(uniforms[<int>ACCEPTANCE])
    if bar > 0:
        return token
    if draft.recipe.numbers.penalty_window != target.recipe.numbers.penalty_window:
        list_all(p)  # a row that is not listed reads the text's window, which is about to move
    if not (draft.open(&target.turn, row, p.row.size) and shape(q, &draft.turn)):
        return BAD_DRAFT
    cdef double log_q = log_probability(q, token)
    if log_q == -INFINITY:
        return NOT_DRAFTED
    return token if log_q < bar else draw_replacement(p, q, uniforms[<int>REPLACEMENT])


cdef Py_ssize_t next_token(
    Progress request, Model target, Model draft, Py_ssize_t row, Py_ssize_t drafted
) except -1:
    """With no draft law, draw as a plain call would: the draft stands if it is the same token."""
    cdef double[4] uniforms
    cdef Turn turn
    cdef Py_ssize_t token
    cdef bint has_law = draft is not None and drafted >= 0
    with nogil:
        bind_state(&request.state, &turn, uniforms)
        if not target.open(&turn, row, target.rows.first.size):
            token = BAD_TARGET
        elif has_law:
            token = accept_or_replace(target, draft, row, drafted, uniforms)
        else:
            token = take_turn(&target.workspace.candidates, &target.turn, False)
    if token == NOT_DRAFTED:
        message = f"tokens must be drawn from draft_logits, but row {row} cannot give {drafted}"
        raise with_rows(ValueError(message), [row])
    if token < 0:
        raise (target if token == BAD_TARGET else draft).fault(row)
    learn(&target.workspace.candidates, &target.turn, token)
    return token


cdef Model open_draft(Model target, Py_ssize_t count, logits, masks, Engine drafter):
    if drafter.rows >= 0 or drafter.recipes.has_mirostat:
        raise ValueError("the drafter must be a sampler with no mirostat and no settings by row")
    cdef Model draft = Model("draft_logits", logits, "draft_masks", masks, drafter)
    if draft.rows.count != count or draft.rows.first.size > target.rows.first.size:
        raise ValueError(
            f"draft_logits must have {count} rows of at most {target.rows.first.size} tokens, "
            f"but has shape {(<object>draft.array).shape}"
        )
    return draft


@in_default_mode
def verify(Progress request, logits, tokens, masks, draft_logits, draft_masks, Engine drafter):
    cdef Model target = Model("logits", logits, "masks", masks, request.engine), draft = None
    cdef Py_ssize_t size = target.rows.first.size, row, token
    cdef list drafted = as_ids(tokens, "tokens", size).tolist()
    if not 0 <= target.rows.count - len(drafted) <= 1:
        raise ValueError(
            f"for {len(drafted)} tokens, logits must have as many rows or one more, "
            f"but has {target.rows.count}"
        )
    if target.recipe.largest_id >= size:
        raise ValueError(request.engine.recipes.describe_large_id(0, size))
    if draft_logits is not None and drafted:
        draft = open_draft(target, len(drafted), draft_logits, draft_masks, drafter)
    drafted.append(-1)
    request.hold()
    cdef Py_ssize_t start = len(request.output)
    try:
        for row in range(target.rows.count):
            PyErr_CheckSignals()
            token = next_token(request, target, draft, row, drafted[row])
            request.push(token, target.turn.mu)
            if token != drafted[row]:
                break
        return request.output[start:]
    except BaseException:
        request.keep_first(start)
        raise
    finally:
        request.release()
