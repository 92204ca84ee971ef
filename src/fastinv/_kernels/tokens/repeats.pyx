"""Ban or penalise the tokens that would complete a phrase, or repeat a part of the text."""

from libc.math cimport INFINITY, pow
from libc.stdint cimport int32_t

from .logits cimport Row, shift_logit
from .recipe cimport Phrases, Recipe, phrase
from .text cimport Ids, Text, find_matches

cdef double HEAVIEST_PENALTY = 1e300  # finite, so that DRY alone never leaves a row empty


cdef bint ends_with(const Text* text, Py_ssize_t end, Ids ids) noexcept nogil:
    """Say whether the first `end` tokens of the text end with these."""
    cdef Py_ssize_t i
    if ids.size > end:
        return False
    for i in range(1, ids.size + 1):
        if text.ids[end - i] != ids.data[ids.size - i]:
            return False
    return True


cdef void ban_ngrams(Row* row, Text* text, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t place
    if n == 1:
        for place in range(text.size):
            if not text.previous[place]:
                shift_logit(row, text.ids[place], -INFINITY)
    elif find_matches(text, 0) >= n - 1:
        place = text.previous[text.size - 1] - 1
        while place >= 0:
            if text.matches[place] >= n - 1:
                shift_logit(row, text.ids[place + 1], -INFINITY)
            place = text.previous[place] - 1


cdef void apply_bans(Row* row, const Recipe* recipe, Text* text) noexcept nogil:
    """Ban early stop tokens, bad words and repeated n-grams."""
    cdef Ids word
    cdef Py_ssize_t i
    if text.size - text.prompt_size < recipe.numbers.min_tokens:
        for i in range(recipe.stop_tokens.size):
            shift_logit(row, recipe.stop_tokens.data[i], -INFINITY)
    for i in range(recipe.bad_words.count):
        word = phrase(&recipe.bad_words, i)
        if ends_with(text, text.size, Ids(word.data, word.size - 1)):
            shift_logit(row, word.data[word.size - 1], -INFINITY)
    if 0 < recipe.numbers.no_repeat_ngram_size <= text.size:
        ban_ngrams(row, text, <Py_ssize_t>recipe.numbers.no_repeat_ngram_size)


cdef bint has_phrase(
    const Phrases* phrases, int32_t last, const Text* text, Py_ssize_t end
) noexcept nogil:
    """Say whether a phrase is complete if `last` follows the first `end` tokens of the text."""
    cdef Py_ssize_t low = 0, high = phrases.count, middle
    cdef Ids ids
    while low < high:
        middle = (low + high) // 2
        if phrases.ids[phrases.ends[middle] - 1] < last:
            low = middle + 1
        else:
            high = middle
    while low < phrases.count and phrases.ids[phrases.ends[low] - 1] == last:
        ids = phrase(phrases, low)
        if ends_with(text, end, Ids(ids.data, ids.size - 1)):
            return True
        low += 1
    return False


cdef Py_ssize_t unbroken(const Phrases* breakers, const Text* text, Py_ssize_t most) noexcept nogil:
    """Count the tokens since the last breaker, up to `most`."""
    cdef Py_ssize_t length
    for length in range(most if breakers.count else 0):
        if has_phrase(breakers, text.ids[text.size - 1 - length], text, text.size - 1 - length):
            return length
    return most


cdef void apply_dry(Row* row, const Recipe* recipe, Text* text, double* lengths) noexcept nogil:
    """Penalise each token by the longest repeat that it would extend. `lengths` is room, by id."""
    cdef double allowed = recipe.numbers.dry_allowed_length, length, penalty
    cdef Py_ssize_t start = text.window_start, place, token
    cdef int sweep
    if text.size - start <= allowed:
        return
    cdef double limit = unbroken(&recipe.dry_breakers, text, find_matches(text, start))
    # Three sweeps over the matches: clear each next token's length, find its longest, use that.
    for sweep in range(3 if limit >= allowed else 0):
        place = text.previous[text.size - 1] - 1
        while place >= start:
            token, length = text.ids[place + 1], min(<double>text.matches[place], limit)
            place = text.previous[place] - 1
            if length < allowed or token >= row.size:
                continue
            if sweep < 2:
                lengths[token] = max(lengths[token], length) if sweep else 0
            elif lengths[token] and not has_phrase(&recipe.dry_breakers, token, text, 0):
                penalty = pow(recipe.numbers.dry_base, lengths[token] - allowed)
                penalty = min(recipe.numbers.dry_multiplier * penalty, HEAVIEST_PENALTY)
                shift_logit(row, token, -penalty)
                lengths[token] = 0
