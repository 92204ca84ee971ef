"""Rows of weights or logits: their masses, and draws that are too few to pay for a table."""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from ..special.elementary cimport vexp
from ..special.sums cimport add_up, lane_sum
from ..vector.intrinsics cimport as_double, trailing_zeros
from ..vector.simd cimport (
    WIDTH, at_most, gather, lane, less, load, load_bits, mask_bits, maximum, splat, store,
    store_bits, to_integer, vd, vmask, vu, where,
)


cdef enum:
    NARROW = 48  # the widest rows that are taken one to a lane
    CHUNK = 32  # items of a wider row that share a cumulative sum


cdef double total_mass(const double* masses, Py_ssize_t n) noexcept nogil:
    """Return the sum, which is not finite if a mass is negative, NaN or infinite."""
    return add_up(masses, n)


cdef inline double no_mass(bint logits) noexcept nogil:
    return -INFINITY if logits else 0


cdef inline vmask is_valid(vd x, bint logits) noexcept nogil:
    return at_most(splat(no_mass(logits)), x) & less(x, splat(INFINITY))


cdef inline vd mass_of(vd x, vd largest, bint logits) noexcept nogil:
    # Scaled, if need be, so that no sum overflows and no fraction of the total underflows.
    if logits:
        return vexp(x - largest)
    cdef vd scale = where(less(largest, splat(2.0 ** -500)), splat(2.0 ** 600), splat(1))
    return x * where(less(splat(2.0 ** 960), largest), splat(2.0 ** -64), scale)


cdef inline unsigned failing_lanes(vmask passed) noexcept nogil:
    return mask_bits(passed) ^ ((1 << WIDTH) - 1)


cdef inline bint to_masses_of_kind(
    const double* row, Py_ssize_t n, bint logits, double* masses
) noexcept nogil:
    cdef double[8] rest
    cdef Py_ssize_t whole = n - n % WIDTH, i
    for i in range(WIDTH):
        rest[i] = row[whole + i] if whole + i < n else no_mass(logits)
    cdef vd most = load(rest)
    cdef vmask valid = is_valid(most, logits)
    for i from 0 <= i < whole by WIDTH:
        most = maximum(most, load(row + i))
        valid = valid & is_valid(load(row + i), logits)
    cdef double largest = no_mass(logits)
    for i in range(WIDTH):
        largest = max(largest, lane(most, i))
    if failing_lanes(valid) or largest == no_mass(logits):
        return False
    for i from 0 <= i < whole by WIDTH:
        store(masses + i, mass_of(load(row + i), splat(largest), logits))
    if whole < n:
        store(masses + whole, mass_of(load(rest), splat(largest), logits))
    return True


cdef bint to_masses(const double* row, Py_ssize_t n, bint logits, double* masses) noexcept nogil:
    """Write masses in proportion to a row's, and return whether the row is a valid law.

    Their total lies between 2**-500 and 2**1023. Up to 7 zeros are written after them.
    """
    if logits:
        return to_masses_of_kind(row, n, True, masses)
    return to_masses_of_kind(row, n, False, masses)


cdef Py_ssize_t scratch_size(Py_ssize_t width) noexcept nogil:
    return width + CHUNK + width // CHUNK + 2


cdef Py_ssize_t draw_in_rows(
    const double* rows, Py_ssize_t count, Py_ssize_t width, bint logits, Slots slots,
    double* scratch,
) noexcept nogil:
    """Draw from each row in turn; its slots follow those of the row before.

    Return the first row that is not a valid law, or -1.
    """
    cdef Py_ssize_t row, taken
    cdef unsigned failed
    if width > NARROW:
        for row in range(count):
            if not to_masses(rows + row * width, width, logits, scratch):
                return row
            draw_in_wide_row(scratch, width, slots)
            slots.first += 1
        return -1
    for row from 0 <= row < count by WIDTH:
        taken = min(count - row, <int>WIDTH)
        failed = draw_in_lanes(rows + row * width, taken, width, logits, slots)
        if failed:
            return row + trailing_zeros(failed)
        slots.first += WIDTH
    return -1


cdef inline unsigned draw_in_lanes(
    const double* rows, Py_ssize_t count, Py_ssize_t width, bint logits, Slots slots
) noexcept nogil:
    cdef vd[NARROW] column
    cdef int64_t[8] lanes
    cdef vd largest = splat(no_mass(logits)), total = splat(0), target, item
    cdef vmask valid = is_valid(total, logits)
    cdef Py_ssize_t i, k
    cdef int64_t* slot
    for i in range(WIDTH):
        lanes[i] = min(i, count - 1) * width
    cdef vu starts = load_bits(lanes)
    for k in range(width):
        column[k] = gather(rows + k, starts)
        largest = maximum(largest, column[k])
        valid = valid & is_valid(column[k], logits)
    for k in range(width):
        total = total + mass_of(column[k], largest, logits)
        column[k] = total
    for i in range(slots.count):
        slot = slots.first + i * slots.stride
        if count < WIDTH:
            memcpy(lanes, slot, 8 * count)
        target = total * load(<double*>(slot if count == WIDTH else &lanes[0]))
        item = splat(0)
        for k in range(width - 1):
            item = where(less(column[k], target), item + 1.0, item)
        store_bits(slot if count == WIDTH else &lanes[0], to_integer(item))
        if count < WIDTH:
            memcpy(slot, lanes, 8 * count)
    return failing_lanes(valid & less(splat(no_mass(logits)), largest))


cdef void draw_in_wide_row(double* masses, Py_ssize_t width, Slots slots) noexcept nogil:
    cdef Py_ssize_t chunks = (width + CHUNK - 1) // CHUNK, chunk, span, half, item, i, k
    cdef double* before = masses + chunks * CHUNK
    cdef double* within
    cdef double target, total = 0
    cdef vd run
    for i from (width + WIDTH - 1) & -WIDTH <= i < chunks * CHUNK by WIDTH:
        store(masses + i, splat(0))
    for chunk in range(chunks):
        run = load(masses + chunk * CHUNK)
        for k from WIDTH <= k < CHUNK by WIDTH:
            run = run + load(masses + chunk * CHUNK + k)
        before[chunk] = total
        total += lane_sum(run)
    before[chunks] = total
    for i in range(slots.count):
        target = as_double(slots.first[i * slots.stride]) * before[chunks]
        chunk, span = 0, chunks
        while span > 1:
            half = span >> 1
            chunk += half & -<Py_ssize_t>(before[chunk + half] < target)
            span -= half
        within, item, total = masses + chunk * CHUNK, 0, 0
        target -= before[chunk]
        for k in range(CHUNK - 1):
            total += within[k]
            item += total < target
        while within[item] == 0:  # this sum can round to less than the chunk's
            item -= 1
        slots.first[i * slots.stride] = chunk * CHUNK + item
