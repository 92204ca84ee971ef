"""Turn checked settings into what the kernels read."""

cimport cython
cimport numpy as cnp
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.stdint cimport int64_t

from .._kernels.tokens.recipe cimport END, Phrases, Recipe
from .inputs cimport ids_of

from itertools import chain

import numpy as np

from . import settings

cnp.import_array()

cdef dict STEP_NUMBERS = {name: i for i, name in enumerate([*settings.STEPS, "greedy"])}
cdef tuple WITH_IDS = ("logit_bias", "stop_tokens", "bad_words", "dry_breakers")


def pack_ids(ids):
    return np.fromiter(ids, np.int32), max(ids)


def pack_bias(bias):
    return *pack_ids(bias), np.fromiter(bias.values(), np.float64)


def pack_phrases(phrases):
    phrases = sorted(phrases, key=lambda ids: ids[len(ids) - 1])
    ends = np.cumsum([len(ids) for ids in phrases], dtype=np.int64)
    return *pack_ids(list(chain.from_iterable(phrases))), ends


cdef Phrases as_phrases(tuple packed):
    cdef cnp.ndarray ends = packed[2]
    return Phrases(ids_of(packed[0]).data, <const int64_t*>ends.data, ends.shape[0])


@cython.final
cdef class Recipes:
    """The recipe of each row, and the arrays that they point to. None of it ever changes."""

    def __cinit__(self, dict arguments):
        cdef Py_ssize_t row
        self.arguments, self.packed, self.count = arguments, {}, settings.row_count(arguments)[1]
        self.recipes = <Recipe*>PyMem_Calloc(abs(self.count), sizeof(Recipe))
        if not self.recipes:
            raise MemoryError
        if self.count < 0:
            self.fill(self.recipes, arguments)
        for row in range(self.count):
            self.fill(self.recipes + row, settings.of_row(arguments, row))

    def __dealloc__(self):
        PyMem_Free(self.recipes)

    cdef const Recipe* at(self, Py_ssize_t row) noexcept nogil:
        return self.recipes + (row if self.count >= 0 else 0)

    cdef pack(self, convert, value):
        """Convert a value once, however many rows share it."""
        key = convert, id(value)
        if key not in self.packed:
            self.packed[key] = convert(value)
        return self.packed[key]

    cdef int fill(self, Recipe* recipe, dict row) except -1:
        cdef list steps = settings.steps(row)
        cdef Py_ssize_t i, largest = 0
        recipe.numbers = row
        for i in range(len(steps)):
            recipe.steps[i] = STEP_NUMBERS[steps[i]]
        recipe.steps[len(steps)] = END
        if row["logit_bias"]:
            ids, largest, biases = self.pack(pack_bias, row["logit_bias"])
            recipe.biased, recipe.biases = ids_of(ids), <const double*>cnp.PyArray_DATA(biases)
        if row["stop_tokens"]:
            packed = self.pack(pack_ids, row["stop_tokens"])
            recipe.stop_tokens, largest = ids_of(packed[0]), max(largest, packed[1])
        if row["bad_words"]:
            packed = self.pack(pack_phrases, row["bad_words"])
            recipe.bad_words, largest = as_phrases(packed), max(largest, packed[1])
        if row["dry_breakers"]:
            packed = self.pack(pack_phrases, row["dry_breakers"])
            recipe.dry_breakers, largest = as_phrases(packed), max(largest, packed[1])
        if row["min_tokens"] and not row["stop_tokens"]:
            raise ValueError("min_tokens needs stop_tokens, the ids to ban until then")
        if "mirostat" not in steps:
            recipe.numbers.mirostat_tau = 0
        self.has_mirostat |= recipe.numbers.mirostat_tau > 0
        recipe.largest_id, recipe.has_xtc = largest, "xtc" in steps
        recipe.indexes_text = "penalties" in steps or "dry" in steps or row["no_repeat_ngram_size"]
        recipe.reads_text = recipe.indexes_text or row["min_tokens"] or row["bad_words"]
        return 0

    cdef str describe_large_id(self, Py_ssize_t row, Py_ssize_t tokens):
        given = settings.of_row(self.arguments, row)
        for name in WITH_IDS:
            for ids in given[name] or ():
                if np.max(ids) >= tokens:
                    return f"{name} must hold ids in [0, {tokens}), but has {np.max(ids)}"
