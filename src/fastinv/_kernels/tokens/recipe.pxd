# One row's settings, as the kernels read them.

from libc.stdint cimport int32_t, int64_t

from .logits cimport View
from .text cimport Ids, Text


# In the order of STEPS in _tokens/settings.py.
cdef enum Step:
    PENALTIES
    DRY
    TEMPERATURE
    TOP_N_SIGMA
    TOP_K
    TOP_P
    MIN_P
    TYPICAL_P
    EPSILON_CUTOFF
    ETA_CUTOFF
    XTC
    MIROSTAT
    GREEDY
    END

cdef enum:
    MOST_STEPS = 13  # all but GREEDY, which stands for all but the first two

cdef struct Numbers:
    double temperature, dynatemp_range, dynatemp_exponent
    double top_k, top_p, min_p, typical_p, top_n_sigma, epsilon_cutoff, eta_cutoff, min_keep
    double xtc_probability, xtc_threshold, mirostat_tau, mirostat_eta
    double repetition_penalty, frequency_penalty, presence_penalty, penalty_window
    double dry_multiplier, dry_base, dry_allowed_length, no_repeat_ngram_size, min_tokens

# Sequences of ids, end to end and in the order of their last ids. Phrase i ends before ends[i].
cdef struct Phrases:
    const int32_t* ids
    const int64_t* ends
    Py_ssize_t count

cdef struct Recipe:
    Numbers numbers
    Step steps[MOST_STEPS]  # those that are on, then END
    Ids biased, stop_tokens
    const double* biases
    Phrases bad_words, dry_breakers
    Py_ssize_t largest_id  # of all those
    bint reads_text, indexes_text, has_xtc

# All that one draw depends on.
cdef struct Turn:
    const Recipe* recipe
    View logits
    View mask  # its data is NULL if there is none
    Ids allowed  # likewise
    Text* text
    double mu  # mirostat's bound on the surprise, in bits
    double u, xtc_u  # uniforms; if the second is negative, u draws from XTC's mixture


cdef inline Ids phrase(const Phrases* phrases, Py_ssize_t i) noexcept nogil:
    cdef int64_t start = phrases.ends[i - 1] if i else 0
    return Ids(phrases.ids + start, phrases.ends[i] - start)
