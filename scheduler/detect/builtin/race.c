#include "scheduler/detect/builtin/race.h"

static bool conflict(unsigned a, unsigned b) {
    return (a | b) & RB_WRITES && !(a & b & RB_ATOMIC);
}

/* Whether whatever conflicts with the old kind of access conflicts with the new. */
static bool stands_for(unsigned new, unsigned old) {
    return (new &RB_WRITES || !(old & RB_WRITES)) && (old & RB_ATOMIC || !(new &RB_ATOMIC));
}

/* A counter that a thousand threads share has a thousand entries. An atomic access need not meet
 * them all if its thread's last one did, and no plain access has come since. */
static bool renews_own_entry(struct rb_spill *spill, const struct rb_access *access) {
    for (struct rb_access *old = spill->accesses; old < spill->accesses + spill->count; old++) {
        if (old->identity == access->identity && old->event > spill->last_plain) {
            *old = *access;
            return true;
        }
    }
    return false;
}

/* Returns whether there was a race. */
static bool check_cell(struct rb_thread *self, union rb_cell *cell, struct rb_access access,
                       uintptr_t address, size_t size) {
    uint32_t count;
    struct rb_access *entries = rb_cell_open(cell, &count);
    if (access.flags & RB_ATOMIC && rb_is_spilled(cell) && renews_own_entry(cell->spill, &access))
        return false;
    uint8_t bytes = access.bytes;
    bool raced = false;
    for (struct rb_access *old = entries; old < entries + count; old++) {
        if (old->thread == access.thread && old->site == access.site &&
            old->flags == access.flags && rb_is_recent(old)) {
            access.bytes |= old->bytes;
            old->bytes = 0;
        } else if (old->bytes & bytes) {
            if (rb_is_ordered(self, old)) {
                if (stands_for(access.flags, old->flags))
                    old->bytes &= (uint8_t)~bytes;
            } else if (conflict(access.flags, old->flags)) {
                rb_report_race(self, old, &access, address, size);
                raced = true;
            }
        }
    }
    rb_cell_add(cell, &access);
    return raced;
}

/* Checks a plain access to all of a cell in the common case, where it follows all that is there. */
RB_INLINE bool follows_all(const struct rb_thread *self, union rb_cell *cell,
                           const struct rb_access *access) {
    struct rb_access *first = &cell->accesses[0], *second = &cell->accesses[1];
    if (rb_is_spilled(cell) || (first->bytes && !rb_is_ordered(self, first)) ||
        (second->bytes && !rb_is_ordered(self, second)))
        return false;
    if (access->flags & RB_WRITES)
        *cell = (union rb_cell){.accesses = {*access}};
    else if (!second->bytes || !(second->flags & RB_WRITES))
        *second = *access;
    else
        return false;
    return true;
}

/* Neighbouring cells mostly have one past, and then they have one future too. */
static void check_whole_cells(struct rb_thread *self, union rb_cell *cells, size_t count,
                              struct rb_access access, uintptr_t address, size_t size) {
    for (size_t i = 0, equal; i < count; i += equal) {
        equal = 1;
        if (!(access.flags & RB_ATOMIC) && follows_all(self, &cells[i], &access))
            continue;
        while (i + equal < count && rb_cells_are_equal(&cells[i], &cells[i + equal]))
            equal++;
        /* A race may be allowed or suppressed at one address and not at the next. */
        bool raced = check_cell(self, &cells[i], access, address + i * RB_GRANULE, size);
        for (size_t next = i + 1; raced && next < i + equal; next++)
            check_cell(self, &cells[next], access, address + next * RB_GRANULE, size);
        if (!raced && equal > 1)
            rb_cells_assign(&cells[i + 1], equal - 1, cells[i]);
    }
}

/* A free leaves no entry: what comes after it is a use-after-free, or finds the memory new. */
static void check_free(struct rb_thread *self, uintptr_t address, size_t size, rb_site site) {
    struct rb_access access = rb_access_now(self, UINT8_MAX, RB_WRITES | RB_FREES, site);
    for (uintptr_t at = address, end = address + size, stop; at < end; at = stop) {
        uint32_t entry = *rb_shadow_entry(at);
        stop = RB_MIN(end, rb_round_down(at, RB_CHUNK) + RB_CHUNK);
        if (!entry)
            continue;
        union rb_cell *cells = entry & RB_SPLIT ? rb_cell_in(entry, at) : &RB_SHADOW_CELLS[entry];
        size_t cell_count = entry & RB_SPLIT ? (stop - at + RB_GRANULE - 1) / RB_GRANULE : 1;
        for (size_t i = 0; i < cell_count; i++) {
            bool spilled = rb_is_spilled(&cells[i]);
            const struct rb_access *old = spilled ? cells[i].spill->accesses : cells[i].accesses;
            for (uint32_t left = spilled ? cells[i].spill->count : 2; left > 0; left--, old++)
                if (old->bytes && !rb_is_ordered(self, old))
                    rb_report_race(self, old, &access, at + i * RB_GRANULE, size);
        }
    }
}

void rb_check_range(struct rb_thread *self, uintptr_t address, size_t size, unsigned flags,
                    rb_site site) {
    if (self->ignores.accesses)
        return;
    if (flags & RB_FREES) {
        check_free(self, address, size, site);
        return;
    }
    struct rb_access whole = rb_access_now(self, UINT8_MAX, flags, site);
    for (uintptr_t at = address, end = address + size, stop; at < end; at = stop) {
        if (at % RB_GRANULE || end - at < RB_GRANULE) {
            stop = RB_MIN(end, rb_round_down(at, RB_GRANULE) + RB_GRANULE);
            struct rb_access part = rb_access_now(self, rb_bytes_of(at, stop - at), flags, site);
            check_cell(self, rb_shadow_cell(at), part, at, size);
        } else {
            stop = RB_MIN(rb_round_down(end, RB_GRANULE), rb_round_down(at, RB_CHUNK) + RB_CHUNK);
            size_t count = (stop - at) / RB_GRANULE;
            union rb_cell *cells =
                count == RB_CHUNK_CELLS ? rb_shadow_chunk(at, &count) : rb_shadow_cell(at);
            check_whole_cells(self, cells, count, whole, at, size);
        }
    }
}
