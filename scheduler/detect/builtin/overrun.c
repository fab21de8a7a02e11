/* Overruns by code that no hook sees, which leaves only its mark on the canaries. */
#include "scheduler/base/lifetime.h"
#include "scheduler/detect/builtin/heap_check.h"
#include "scheduler/report/finding.h"

/* A range of an opaque call that has not returned. */
struct guarded {
    struct rb_range range;
    const char *call;
    rb_site site;
    uint32_t event;
    unsigned depth;
};

/* Ranges past the limit are left to the check of their free. */
static RB_TABLE struct guarded guarded[256];
static size_t guarded_count;

/* One overrun is enough, and the heap may be half described after it. */
static bool has_overrun;

static bool is_checked(uintptr_t start, size_t size) {
    const uint64_t checked = RB_BY_HIDDEN_CODE * RB_HEAP_PART_SIZE;
    return rb_is_scheduling() && start - RB_HEAP_BASE < checked && size < checked;
}

/* An overrun can cross many blocks, and began at the lowest. */
static struct rb_extent first_damage(const struct rb_block *block, const struct rb_block *end) {
    struct rb_extent damage = {0};
    for (; block < end && !damage.start; block++)
        if (!block->is_free)
            damage = rb_damage_around(block->start, block->size);
    return damage;
}

static struct rb_extent origin_of(struct rb_extent damage) {
    struct rb_blocks blocks = rb_blocks_of((damage.start - RB_HEAP_BASE) / RB_HEAP_PART_SIZE);
    struct rb_extent first = first_damage(blocks.first, blocks.end);
    return first.start && first.start < damage.start ? first : damage;
}

/* The party is whoever wrote, if `writer` names the call; or else whoever found the damage. */
static void note_overrun(struct rb_extent damage, const char *writer, uint32_t event, rb_site site,
                         const char *role) {
    has_overrun = true;
    struct rb_piece piece = rb_piece_near(damage.start);
    rb_site allocation = piece.block ? piece.block->allocated.site : 0;
    struct rb_finding *finding =
        rb_finding_open(RB_HEAP_OVERFLOW, site ? rb_hash_place(site, rb_calls.context)
                                               : rb_hash_place(allocation, 0));
    if (finding) {
        const char *name = rb_buffer_name(piece.start);
        bool is_before = damage.start < piece.start;
        size_t distance =
            is_before ? piece.start - damage.start : damage.end - (piece.start + piece.size);
        rb_finding_say(finding, "%s%s wrote at least %s byte%s %s %s%sa block of %s bytes",
                       writer ? "the opaque call " : "code that racebench does not see",
                       writer ? writer : "", rb_grouped(distance).text, distance == 1 ? "" : "s",
                       is_before ? "before the start of" : "past the end of", name ? name : "",
                       name ? ", " : "", rb_grouped(piece.size).text);
        if (site)
            rb_finding_blame(finding, rb_now.thread, event, site, "%s", role);
        finding->reply.address = damage.start;
        rb_describe_heap(finding, damage.start, name);
        finding->parties[0].culprit = 1;
        rb_finding_add_origin(finding, site ? rb_now.thread : NULL);
    }
    rb_heap_wipe_unused();
}

static void check_canaries(uintptr_t start, size_t size, rb_site site, const char *role) {
    if (!is_checked(start, size) || rb_likely(!rb_damage_around(start, size).start))
        return;
    note_overrun(origin_of(rb_damage_around(start, size)), NULL, rb_now.events, site, role);
    rb_schedule_end();
}

void rb_check_canaries(uintptr_t start, size_t size, rb_site site) {
    check_canaries(start, size, site, "finds that as it frees a block");
}

void rb_guard_opaque_call(const struct rb_thread *self, unsigned depth) {
    const struct rb_event *call = &self->next;
    for (const struct rb_range *range = call->ranges; range < call->ranges + call->range_count;
         range++) {
        /* What is damaged already is not this call's doing. */
        check_canaries((uintptr_t)range->start, range->size, call->site,
                       "finds that before an opaque call");
        if (is_checked((uintptr_t)range->start, range->size) && guarded_count < RB_COUNT(guarded))
            guarded[guarded_count++] =
                (struct guarded){*range, self->opaque_name, call->site, rb_now.events, depth};
    }
}

void rb_check_opaque_call(unsigned depth) {
    const struct guarded *culprit = NULL;
    struct rb_extent first = {UINTPTR_MAX, 0};
    for (; guarded_count && guarded[guarded_count - 1].depth == depth; guarded_count--) {
        const struct guarded *next = &guarded[guarded_count - 1];
        struct rb_extent damage = rb_damage_around((uintptr_t)next->range.start, next->range.size);
        if (rb_unlikely(damage.start) && damage.start < first.start) {
            first = damage;
            culprit = next;
        }
    }
    if (culprit) {
        note_overrun(origin_of(first), culprit->call, culprit->event, culprit->site,
                     "makes the call");
        rb_schedule_end();
    }
}

void rb_detector_finish(void) {
    for (enum rb_heap_part part = 0; part < RB_BY_HIDDEN_CODE && !has_overrun; part++) {
        struct rb_blocks blocks = rb_blocks_of(part);
        struct rb_extent damage = first_damage(blocks.first_new, blocks.end);
        if (damage.start)
            note_overrun(damage, NULL, 0, 0, NULL);
    }
}
