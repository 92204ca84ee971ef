"""Run a recipe's steps on a row. Whatever shapes the candidates returns False for a bad row."""

from libc.math cimport INFINITY, M_LOG2E, isfinite, log
from libc.string cimport memset

from . cimport filters
from .candidates cimport (
    Candidates, is_whole, keep_best, list_all, open_candidates, restart, update_top, weigh_exactly,
)
from .logits cimport FLOAT64, Penalties, View, allow_only, apply_mask, penalise, shift_logit
from .readout cimport add_probabilities, draw, log_probability
from .recipe cimport (
    DRY, END, EPSILON_CUTOFF, ETA_CUTOFF, GREEDY, MIN_P, MIROSTAT, PENALTIES, TEMPERATURE, TOP_K,
    TOP_N_SIGMA, TOP_P, TYPICAL_P, XTC, Numbers, Recipe, Step, Turn,
)
from .repeats cimport apply_bans, apply_dry


cdef enum Outcome:
    BAD
    SHAPED
    EXCLUDED  # shaped, and XTC dropped a token


cdef inline bint has_top(Candidates* c) noexcept nogil:
    update_top(c)
    return isfinite(c.top)


cdef bint shape_raw(Candidates* c, View logits) noexcept nogil:
    return open_candidates(c, logits) and has_top(c)


cdef bint back_to_raw(Candidates* c, View logits) noexcept nogil:
    """As `shape_raw`, for candidates that came from these logits."""
    if c.row.is_changed or c.row.data != logits.data:
        return shape_raw(c, logits)
    restart(c)
    return has_top(c)


cdef inline View as_view(const double* logits, Py_ssize_t size) noexcept nogil:
    return View(<const char*>logits, size, 8, FLOAT64)


cdef bint make_editable(Candidates* c) noexcept nogil:
    """Edits act on a whole row, so write out what the steps before have left, if there are any."""
    cdef Py_ssize_t i
    if is_whole(c) and c.temperature == 1:
        return True
    list_all(c)
    for i in range(c.row.size):
        c.rewritten[i] = -INFINITY
    for i in range(c.kept.size):
        c.rewritten[<Py_ssize_t>c.kept.ids[i]] = c.kept.logits[i] / c.temperature
    return open_candidates(c, as_view(c.rewritten, c.row.size))


cdef bint open_turn(Candidates* c, const Turn* turn) noexcept nogil:
    """Apply what comes before every step: the masks, the bias and the bans."""
    cdef const Recipe* recipe = turn.recipe
    cdef Py_ssize_t i
    if not open_candidates(c, turn.logits):
        return False
    if turn.mask.data:
        apply_mask(&c.row, turn.mask)
    if turn.allowed.data:
        allow_only(&c.row, turn.allowed)
    for i in range(recipe.biased.size):
        shift_logit(&c.row, recipe.biased.data[i], recipe.biases[i])
    if recipe.reads_text:
        apply_bans(&c.row, recipe, turn.text)
    return True


cdef void edit(Candidates* c, const Turn* turn, Step step) noexcept nogil:
    cdef const Numbers* n = &turn.recipe.numbers
    cdef Penalties sizes = Penalties(n.repetition_penalty, n.frequency_penalty, n.presence_penalty)
    if step == DRY:
        apply_dry(&c.row, turn.recipe, turn.text, c.keys)
    elif turn.text.size:
        penalise(&c.row, turn.text, sizes)


cdef void apply_filter(Candidates* c, const Turn* turn, const Step* step) noexcept nogil:
    cdef const Numbers* numbers = &turn.recipe.numbers
    if step[0] == TEMPERATURE:
        filters.temperature(c, numbers)
    elif step[0] == TOP_N_SIGMA:
        filters.top_n_sigma(c, numbers)
    elif step[0] == TOP_K:
        filters.top_k(c, numbers)
    elif step[0] == TOP_P:
        filters.top_p(c, numbers, step + 1)
    elif step[0] == MIN_P:
        filters.min_p(c, numbers)
    elif step[0] == TYPICAL_P:
        filters.typical_p(c, numbers)
    elif step[0] == EPSILON_CUTOFF:
        filters.epsilon_cutoff(c, numbers)
    elif step[0] == ETA_CUTOFF:
        filters.eta_cutoff(c, numbers)
    elif step[0] == MIROSTAT:
        filters.mirostat(c, turn.mu)
    elif step[0] == GREEDY:
        keep_best(c, 1)


cdef Outcome run_steps(Candidates* c, const Turn* turn, bint with_xtc) noexcept nogil:
    cdef const Step* step = &turn.recipe.steps[0]
    cdef Outcome outcome = SHAPED
    cdef bint knows_top = False
    if not open_turn(c, turn):
        return BAD
    while True:
        if step[0] == PENALTIES or step[0] == DRY:
            if not make_editable(c):
                return BAD
            edit(c, turn, step[0])
            knows_top = False
        else:
            if not (knows_top or has_top(c)):
                return BAD
            knows_top = True
            if step[0] == END:
                return outcome
            if step[0] != XTC:
                apply_filter(c, turn, step)
            elif with_xtc and filters.xtc(c, &turn.recipe.numbers):
                outcome = EXCLUDED
        step += 1


cdef bint shape(Candidates* c, const Turn* turn) noexcept nogil:
    """Give the candidates the law of the next token. Under XTC that is a mixture of two."""
    cdef double chance = turn.recipe.numbers.xtc_probability
    cdef Outcome outcome = run_steps(c, turn, True)
    cdef Py_ssize_t i
    if outcome != EXCLUDED or chance == 1:
        return outcome != BAD
    memset(c.mixed, 0, 8 * c.row.size)
    add_probabilities(c, chance, c.mixed)
    if run_steps(c, turn, False) == BAD:
        return False
    add_probabilities(c, 1 - chance, c.mixed)
    for i in range(c.row.size):
        c.mixed[i] = log(c.mixed[i]) if c.mixed[i] else -INFINITY
    return shape_raw(c, as_view(c.mixed, c.row.size))


cdef void learn(Candidates* c, Turn* turn, Py_ssize_t token) noexcept nogil:
    """Move mirostat's bound, given the token that came from these candidates."""
    cdef const Numbers* numbers = &turn.recipe.numbers
    cdef double surprise
    if numbers.mirostat_tau:
        surprise = -log_probability(c, token) * M_LOG2E
        turn.mu -= numbers.mirostat_eta * (surprise - numbers.mirostat_tau)


cdef Py_ssize_t take_turn(Candidates* c, Turn* turn, bint weighs) noexcept nogil:
    """Return the next token, or -1 for a bad row. `weighs` says that exact weights are wanted."""
    if turn.xtc_u < 0:
        if not shape(c, turn):
            return -1
    elif run_steps(c, turn, turn.xtc_u < turn.recipe.numbers.xtc_probability) == BAD:
        return -1
    if weighs:
        weigh_exactly(c)
    return draw(c, turn.u)
