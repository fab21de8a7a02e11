#include "scheduler/detect/race.h"

static bool conflict(unsigned a, unsigned b) {
    return (a | b) & RB_WRITES && !(a & b & RB_ATOMIC);
}

/* Whether whatever conflicts with the old kind of access conflicts with the new. */
static bool stands_for(unsigned new, unsigned old) {
    return (new &RB_WRITES || !(old & RB_WRITES)) && (old & RB_ATOMIC || !(new &RB_ATOMIC));
}

static void check_cell(struct rb_thread *self, union rb_cell *cell, struct rb_access access,
                       uintptr_t address, size_t size) {
    uint32_t count;
    struct rb_access *entries = rb_cell_accesses(cell, &count);
    uint8_t bytes = access.bytes;
    uint32_t empty = 0;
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
            }
        }
        empty += !old->bytes;
    }

    if (entries == cell->accesses && empty) {
        size_t home = access.flags & RB_WRITES ? 0 : 1;
        if (entries[home].bytes)
            entries[1 - home] = entries[home];
        entries[home] = access;
        return;
    }
    if (empty)
        rb_cell_tidy(cell);
    rb_cell_append(cell, &access);
}

void rb_check_range(struct rb_thread *self, uintptr_t address, size_t size, unsigned flags,
                    rb_site site) {
    if (self->ignored)
        return;
    struct rb_access access = rb_access_now(self, 0, flags, site);
    for (uintptr_t at = address, end = address + size; at < end;) {
        if (at % RB_CHUNK == 0 && end - at >= RB_CHUNK) {
            size_t count;
            union rb_cell *cells = rb_shadow_chunk(at, &count);
            access.bytes = UINT8_MAX;
            for (size_t i = 0; i < count; i++)
                check_cell(self, &cells[i], access, at + i * RB_GRANULE, size);
            at += RB_CHUNK;
        } else {
            size_t part = RB_MIN(end - at, RB_GRANULE - at % RB_GRANULE);
            access.bytes = (uint8_t)(((1U << part) - 1) << at % RB_GRANULE);
            check_cell(self, rb_shadow_cell(at), access, at, size);
            at += part;
        }
    }
}
