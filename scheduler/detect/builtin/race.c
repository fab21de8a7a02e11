#include "scheduler/detect/builtin/race.h"

#include "scheduler/base/lifetime.h"

/* A shorter exact one has too few cells for a change to be worth remembering. */
enum { LONG_RANGE = 8 * RB_GRANULE };

static bool conflict(unsigned a, unsigned b) {
    return (a | b) & RB_WRITES && !(a & b & RB_ATOMIC);
}

/* Whether whatever conflicts with the old kind of access conflicts with the new. */
static bool stands_for(unsigned new, unsigned old) {
    return (new &RB_WRITES || !(old & RB_WRITES)) && (old & RB_ATOMIC || !(new &RB_ATOMIC));
}

/* Such an entry is worth keeping even where another stands for it. */
static bool spares_checks(const struct rb_access *entry) {
    return entry->flags & RB_COARSE && rb_is_recent(entry);
}

/* A counter that a thousand threads share has a thousand entries. An atomic access need not meet
 * them all if its thread's last one did, and no plain access has come since. */
static bool renews_own_entry(struct rb_spill *spill, const struct rb_access *access) {
    for (struct rb_access *old = spill->accesses; old < spill->accesses + spill->count; old++) {
        if (rb_is_same_access(old, access) && old->event > spill->last_plain) {
            *old = *access;
            return true;
        }
    }
    return false;
}

/* Returns whether there was a race. */
static bool meet_entries(struct rb_thread *self, union rb_cell *cell, struct rb_access access,
                         uintptr_t address, size_t size) {
    uint32_t count;
    struct rb_access *entries = rb_cell_open(cell, &count);
    if (access.flags & RB_ATOMIC && rb_is_spilled(cell) && renews_own_entry(cell->spill, &access)) {
        rb_cell_note_stamp(cell, &access);
        return false;
    }
    uint8_t bytes = access.bytes;
    bool raced = false;
    for (struct rb_access *old = entries; old < entries + count; old++) {
        if (rb_can_merge(old, &access)) {
            access.bytes |= old->bytes;
            old->bytes = 0;
        } else if (old->bytes & bytes) {
            if (rb_is_ordered(self, old)) {
                if (stands_for(access.flags, old->flags) && !spares_checks(old))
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

/* Cells with one past have one future. The accesses of a range, or of a coarse loop, are all equal,
 * so what one has made of a cell is remembered for the next. They then share their spills too. */
static RB_TABLE struct change {
    struct rb_access access;
    union rb_cell before, after;
} changes[RB_GRANULE][2][16];

void rb_forget_changes(void) {
    memset(changes, 0, sizeof changes);
}

/* A loop's steps through one cell must not evict each other, or no two cells would end alike. */
RB_INLINE struct change *change_for(const union rb_cell *cell, const struct rb_access *access) {
    uint64_t hash = rb_hash(access->stamp, cell->words[0] + cell->words[2]);
    return &changes[__builtin_ctz(access->bytes)][access->flags & RB_WRITES]
                   [hash / (UINT64_MAX / RB_COUNT(**changes) + 1)];
}

RB_INLINE void check_cell(struct rb_thread *self, union rb_cell *cell, struct rb_access access,
                          uintptr_t address, size_t size) {
    if (access.flags & RB_ATOMIC || (size < LONG_RANGE && !(access.flags & RB_COARSE))) {
        meet_entries(self, cell, access, address, size);
        return;
    }
    struct change *known = change_for(cell, &access);
    if (known->access.stamp == access.stamp && known->access.place == access.place &&
        rb_cells_are_equal(cell, &known->before)) {
        rb_cell_assign(cell, &known->after);
        return;
    }
    rb_cell_assign(&known->before, cell);
    /* A race may be allowed or suppressed at one address and not at the next. */
    bool raced = meet_entries(self, cell, access, address, size);
    rb_cell_assign(&known->after, cell);
    known->access = raced ? (struct rb_access){0} : access;
}

void rb_check_small_range(struct rb_thread *self, uintptr_t address, size_t size, unsigned flags,
                          rb_site site) {
    const struct rb_chunk *chunk = rb_chunk_of(address);
    if (!chunk->last_offset || address % RB_GRANULE + size > RB_GRANULE || self->ignores.accesses) {
        rb_check_range(self, address, size, flags, site);
        return;
    }
    self->next.site = site;
    check_cell(self, rb_cell_in(chunk, address),
               rb_access_now(self, rb_bytes_of(address, size), flags, site), address, size);
}

/* Checks a plain access to all of a cell in the common case, where it follows all that is there. */
RB_INLINE bool follows_all(const struct rb_thread *self, union rb_cell *cell,
                           const struct rb_access *access) {
    struct rb_access *first = &cell->accesses[0], *second = &cell->accesses[1];
    if (rb_is_spilled(cell) || (first->bytes && !rb_is_ordered(self, first)) ||
        (second->bytes && !rb_is_ordered(self, second)))
        return false;
    if (!(access->flags & RB_WRITES)) {
        if (second->bytes && second->flags & RB_WRITES)
            return false;
        *second = *access;
        return true;
    }
    *first = *access;
    if (!spares_checks(second))
        *second = (struct rb_access){0};
    return true;
}

static void check_whole_cells(struct rb_thread *self, union rb_cell *cells, size_t count,
                              struct rb_access access, uintptr_t address, size_t size) {
    for (size_t i = 0; i < count;) {
        union rb_cell before = cells[i], after = before;
        if (access.flags & RB_ATOMIC || !follows_all(self, &after, &access)) {
            check_cell(self, &cells[i], access, address + i * RB_GRANULE, size);
            i++;
            continue;
        }
        do
            cells[i++] = after;
        while (i < count && rb_cells_are_equal(&cells[i], &before));
    }
}

/* A free leaves no entry: what comes after it is a use-after-free, or finds the memory new. */
static void check_free(struct rb_thread *self, uintptr_t address, size_t size, rb_site site) {
    struct rb_access access = rb_access_now(self, UINT8_MAX, RB_WRITES | RB_FREES, site);
    for (uintptr_t at = address, end = address + size, stop; at < end; at = stop) {
        const struct rb_chunk *chunk = rb_chunk_of(at);
        stop = RB_MIN(end, rb_round_down(at, RB_CHUNK) + RB_CHUNK);
        const union rb_cell *cells = rb_cell_in(chunk, at);
        size_t cell_count = chunk->last_offset ? (stop - at + RB_GRANULE - 1) / RB_GRANULE : 1;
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
    self->next.site = site;
    if (flags & RB_FREES) {
        check_free(self, address, size, site);
        return;
    }
    struct rb_access access = rb_access_now(self, 0, flags, site);
    for (uintptr_t at = address, end = address + size, stop; at < end; at = stop) {
        bool is_part = at % RB_GRANULE || end - at < RB_GRANULE;
        stop = is_part
                   ? RB_MIN(end, rb_round_down(at, RB_GRANULE) + RB_GRANULE)
                   : RB_MIN(rb_round_down(end, RB_GRANULE), rb_round_down(at, RB_CHUNK) + RB_CHUNK);
        struct rb_access here = access;
        here.stamp |= RB_STAMP_BITS(0, is_part ? rb_bytes_of(at, stop - at) : UINT8_MAX);
        size_t count = (stop - at + RB_GRANULE - 1) / RB_GRANULE;
        union rb_cell *cells = rb_shadow_cells(at, &count);
        if (is_part)
            check_cell(self, cells, here, at, size);
        else
            check_whole_cells(self, cells, count, here, at, size);
    }
}
