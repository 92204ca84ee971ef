"""The steps that reshape the candidates. Each may follow any other."""

from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport INFINITY, M_LOG2E, NAN, exp, exp2, fabs, log, log2, pow, remainder, sqrt

from ..special.elementary cimport absolute
from ..vector.simd cimport WIDTH, load, maximum, splat, store, vd
from .candidates cimport (
    Candidates, count_above, deviation, doubt, entropy, floor_for_count, floor_for_mass,
    floor_for_ratio, is_whole, keep_best, keep_count, list_all, list_tokens, set_temperature, slack,
    update_top, weigh_exactly, weigh_roughly,
)
from .logits cimport shift_logit
from .recipe cimport MIN_P, TOP_K, Numbers, Step
from .shortlist cimport Cut, find_cut, keep, size_of_cut

cdef double DEEPEST_EXPONENT = -2000  # far below any weight, yet finite, as keys must be
# On real rows, top-p's last token weighs this many times the sure floor or more, and a list that
# starts there is a fraction as long.
cdef double USUAL_HEADROOM = 12


cdef inline Py_ssize_t as_count(const Candidates* c, double count) noexcept nogil:
    return <Py_ssize_t>min(count, <double>c.row.size)


cdef void keep_cut(Candidates* c, const double* keys, Cut cut, double least) noexcept nogil:
    """Cut a weighed list that has no gaps, but leave at least `least` tokens."""
    if least > 1 and size_of_cut(&c.kept, keys, cut) < least:
        keep_count(c, keys, as_count(c, least))
    else:
        keep(&c.kept, keys, cut)


cdef void keep_above(Candidates* c, double floor, double least) noexcept nogil:
    """Keep the logits that reach the floor, but at least `least` tokens."""
    if floor > c.top:
        keep_best(c, as_count(c, least))
    elif c.is_listed or least > 1:
        if not c.is_listed:
            list_tokens(c, min(floor, floor_for_count(c, as_count(c, least))), c.row.size)
        list_all(c)
        weigh_exactly(c)
        keep_cut(c, c.kept.logits, Cut(floor, INFINITY), least)
    else:
        c.floor, c.is_weighed = max(c.floor, floor), False


cdef Cut cut_at_mass(Candidates* c, const double* keys, double mass) noexcept nogil:
    return find_cut(&c.kept, keys, max(mass * (1 - slack()), DBL_MIN))


cdef inline double floor_for_probability(Candidates* c, double probability) noexcept nogil:
    return floor_for_ratio(c, probability * weigh_exactly(c))


cdef void temperature(Candidates* c, const Numbers* numbers) noexcept nogil:
    cdef double value = numbers.temperature, low, high, evenness
    cdef Py_ssize_t count
    if numbers.dynatemp_range:
        count = count_above(c, -INFINITY, 0)
        low, high = max(value - numbers.dynatemp_range, 0.0), value + numbers.dynatemp_range
        evenness = min(entropy(c) / log(count), 1.0) if count > 1 else 0
        value = min(low + (high - low) * pow(evenness, numbers.dynatemp_exponent), DBL_MAX)
    if value > 0:
        set_temperature(c, value)
    else:
        keep_best(c, 1)


cdef void top_n_sigma(Candidates* c, const Numbers* numbers) noexcept nogil:
    keep_above(c, max(c.top - numbers.top_n_sigma * deviation(c) * (1 + slack()), -DBL_MAX), 1)


cdef void top_k(Candidates* c, const Numbers* numbers) noexcept nogil:
    if numbers.top_k < c.row.size:
        keep_best(c, <Py_ssize_t>numbers.top_k)


cdef double floor_of_steps(Candidates* c, const Numbers* numbers, const Step* steps) noexcept nogil:
    """Return a floor below which the next steps keep nothing, whatever top-p leaves them."""
    if steps[0] == TOP_K:
        return floor_for_count(c, as_count(c, numbers.top_k))
    if steps[0] == MIN_P and numbers.min_keep <= 1:
        return floor_for_ratio(c, numbers.min_p)
    return -DBL_MAX


cdef void list_for_top_p(
    Candidates* c, const Numbers* numbers, const Step* later, double mass
) noexcept nogil:
    """List enough of a weighed, whole row to hold this mass, or all that later steps keep."""
    cdef double sure = floor_for_mass(c, numbers.top_p)
    cdef double guess = sure + log2(USUAL_HEADROOM) / c.scale
    cdef double needed = floor_of_steps(c, numbers, later), for_count
    if numbers.min_keep > 1:
        for_count = floor_for_count(c, as_count(c, numbers.min_keep))
        sure, guess = min(sure, for_count), min(guess, for_count)
    list_tokens(c, max(min(guess, c.top), needed), c.row.size)
    if weigh_exactly(c) < mass and guess > needed:
        c.is_listed = False
        list_tokens(c, max(sure, needed), c.row.size)


cdef void top_p(Candidates* c, const Numbers* numbers, const Step* later) noexcept nogil:
    cdef double total = weigh_roughly(c), margin = 0
    if not c.is_listed:
        margin = doubt(c, numbers.top_p * total) if c.error else 0
        list_for_top_p(c, numbers, later, numbers.top_p * total + margin)
    list_all(c)
    weigh_exactly(c)
    cdef Cut cut = cut_at_mass(c, c.kept.logits, numbers.top_p * total)
    # A rough total gives the true cut unless it falls close to the end of some token's weight.
    if margin and not fabs(remainder(cut.for_ties, exp2((cut.key - c.top) * c.scale))) > margin:
        c.is_listed = c.is_weighed = False  # for a moment, to weigh the whole row
        total = weigh_exactly(c)
        c.is_listed = True
        cut = cut_at_mass(c, c.kept.logits, numbers.top_p * total)
    keep_cut(c, c.kept.logits, cut, numbers.min_keep)


cdef void min_p(Candidates* c, const Numbers* numbers) noexcept nogil:
    keep_above(c, floor_for_ratio(c, numbers.min_p), numbers.min_keep)


cdef void typical_p(Candidates* c, const Numbers* numbers) noexcept nogil:
    # Surprise less entropy is the mean log-weight less the token's own.
    cdef vd exponent
    cdef Py_ssize_t i
    list_all(c)
    cdef double mean = -entropy(c)
    mean = (mean + log(c.kept.total)) * M_LOG2E
    for i from 0 <= i < c.kept.size by WIDTH:
        exponent = maximum(splat(DEEPEST_EXPONENT), (load(c.kept.logits + i) - c.top) * c.scale)
        store(c.keys + i, -absolute(exponent - mean))
    keep_cut(c, c.keys, cut_at_mass(c, c.keys, numbers.typical_p * c.kept.total), numbers.min_keep)
    update_top(c)


cdef void epsilon_cutoff(Candidates* c, const Numbers* numbers) noexcept nogil:
    keep_above(c, min(floor_for_probability(c, numbers.epsilon_cutoff), c.top), 1)


cdef void eta_cutoff(Candidates* c, const Numbers* numbers) noexcept nogil:
    cdef double least = min(numbers.eta_cutoff, sqrt(numbers.eta_cutoff) * exp(-entropy(c)))
    keep_above(c, min(floor_for_probability(c, least), c.top), 1)


cdef bint xtc(Candidates* c, const Numbers* numbers) noexcept nogil:
    """Drop the likely tokens but the least likely of them. Return whether any is dropped."""
    cdef double floor = floor_for_probability(c, numbers.xtc_threshold), lowest = INFINITY
    cdef bint was_whole = is_whole(c)
    cdef Py_ssize_t size = count_above(c, -INFINITY, 0) if numbers.min_keep > 1 else c.row.size
    cdef Py_ssize_t likely = 0, spared = 0, i
    list_tokens(c, floor, c.row.size)
    for i in range(c.kept.size):
        likely += c.kept.logits[i] >= floor
        if floor <= c.kept.logits[i] < lowest:
            spared, lowest = i, c.kept.logits[i]
    if was_whole:  # it stays so, since a few bans cost less than listing the rest
        c.is_listed, c.is_weighed = False, True
    if likely < 2 or size - likely + 1 < numbers.min_keep:
        return False
    for i in range(c.kept.size):
        if c.kept.logits[i] >= floor and i != spared:
            c.kept.logits[i], c.kept.has_gaps = NAN, True
            if was_whole:
                shift_logit(&c.row, <Py_ssize_t>c.kept.ids[i], -INFINITY)
    c.is_weighed = False
    update_top(c)
    return True


cdef void mirostat(Candidates* c, double mu) noexcept nogil:
    keep_above(c, floor_for_probability(c, min(exp2(-mu), 2.0)), 1)
