#include "scheduler/detect/race.h"

#include "scheduler/detect/access.h"
#include "scheduler/report/channel.h"
#include "scheduler/report/finding.h"

enum { MAX_ALLOWED = 256 };

static struct rb_extent allowed[MAX_ALLOWED];
static size_t allowed_count;

void rb_allow_races(uintptr_t address, size_t size) {
    for (size_t i = 0; i < allowed_count; i++)
        if (allowed[i].start == address && allowed[i].end == address + size)
            return;
    if (allowed_count == MAX_ALLOWED)
        rb_refuse("the program marks more than the limit of %d races as benign", MAX_ALLOWED);
    allowed[allowed_count++] = (struct rb_extent){address, address + size};
}

static bool is_allowed(uintptr_t address) {
    for (size_t i = 0; i < allowed_count; i++)
        if (address >= allowed[i].start && address < allowed[i].end)
            return true;
    return false;
}

static uint64_t key_of(const struct rb_access *access) {
    return rb_mix((uint64_t)(rb_config.races_by_context ? access->context : 0) << 32 |
                  access->site);
}

/* A suppression may name a global, so the same code racing on another is another finding. */
static uint64_t key_of_object(uintptr_t address) {
    uint64_t stable = rb_stable_address(address);
    bool is_global = address < RB_FIRST_LIBRARY_SITE || stable != address;
    return rb_config.races_by_context && is_global ? rb_mix(stable) : 0;
}

static void report(struct rb_thread *self, const struct rb_access *old,
                   const struct rb_access *access, uintptr_t address, size_t size) {
    if (is_allowed(address))
        return;
    rb_note_racy(old->site);
    rb_note_racy(access->site);
    struct rb_finding *finding =
        rb_finding_open(RB_DATA_RACE, key_of(old) + key_of(access) + key_of_object(address));
    if (!finding)
        return;

    const struct rb_thread *other = rb_threads.all[old->thread];
    const char *verb = rb_access_verb(access->flags);
    const char *earlier = rb_past_verb(old->flags);
    rb_finding_say(finding, "%s %s memory that %s %s, with nothing to order the two",
                   rb_thread_name(self).text, verb, rb_thread_name(other).text, earlier);
    rb_finding_blame(finding, self, access->event, access->site, "%s %zu byte%s", verb, size,
                     size == 1 ? "" : "s");
    rb_finding_blame(finding, other, old->event, old->site, "%s it earlier", earlier);
    rb_finding_describe(finding, address);
    rb_finding_add_origin(finding, self);
    rb_finding_add_origin(finding, other);
}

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
                report(self, old, &access, address, size);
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
