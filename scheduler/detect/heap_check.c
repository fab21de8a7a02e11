#include "scheduler/detect/heap_check.h"

#include "scheduler/core/step.h"
#include "scheduler/report/finding.h"
#include "scheduler/worker/schedule.h"

#include <stdio.h>

/* A block, or a piece that a pool has cut from one. */
struct piece {
    uintptr_t start;
    size_t size;
    const struct rb_block *block; /* NULL if none starts there */
};

struct digits {
    char text[32];
};

/* With a comma between thousands, whatever the program's locale. */
static struct digits grouped(size_t number) {
    struct digits digits;
    size_t unit = 1;
    while (number / unit >= 1000)
        unit *= 1000;
    int length = snprintf(digits.text, sizeof digits.text, "%zu", number / unit);
    for (unit /= 1000; unit > 0; unit /= 1000)
        length += snprintf(digits.text + length, sizeof digits.text - (size_t)length, ",%03zu",
                           number / unit % 1000);
    return digits;
}

static bool is_red(uint8_t poison) {
    return poison == RB_POISON_RED_ZONE || poison == RB_POISON_CANARY;
}

/* The piece that holds `address`, or the nearest one if that is in a red zone. */
static struct piece piece_near(uintptr_t address) {
    const struct rb_block *block = rb_block_near(address);
    if (!block)
        return (struct piece){address, 0, NULL};
    if (block->is_free || block->size == 0 || address < block->start)
        return (struct piece){block->start, block->size, block};

    const uint8_t *base = rb_poison_of(block->start);
    const uint8_t *last = rb_poison_of(block->start + block->size - 1);
    const uint8_t *first = RB_MIN(rb_poison_of(address), last);
    while (first > base && is_red(*first))
        first--;
    uint8_t inside = *first == RB_POISON_FREED ? RB_POISON_FREED : RB_POISON_NONE;
    while (first > base && first[-1] == inside)
        first--;
    const uint8_t *end = first;
    while (end <= last && *end == inside)
        end++;
    size_t size = (size_t)(end - first) * RB_GRANULE + (*end < RB_GRANULE ? *end : 0);
    return (struct piece){rb_poisoned_by(first), size, first == base ? block : NULL};
}

static void add_deed(struct rb_finding *finding, struct rb_deed deed, const char *role) {
    if (deed.site)
        rb_finding_mention(finding,
                           deed.thread < rb_threads.count ? rb_threads.all[deed.thread] : NULL,
                           deed.event, deed.site, "%s%s", role,
                           deed.thread == RB_NONE ? " before the snapshot" : "");
}

bool rb_describe_heap(struct rb_finding *finding, uintptr_t address, const char *name) {
    char *text = finding->reply.object;
    if (!rb_in_heap(address))
        return false;
    if (address >= RB_HEAP_BASE + RB_BY_HIDDEN_CODE * RB_HEAP_PART) {
        snprintf(text, sizeof finding->reply.object, "%s",
                 name ? name : "a heap block from an opaque call or a library's constructor");
        return true;
    }
    struct piece piece = piece_near(address);
    snprintf(text, sizeof finding->reply.object, "byte %td of %s%sa heap block of %s bytes",
             (ptrdiff_t)(address - piece.start), name ? name : "", name ? ", " : "",
             grouped(piece.size).text);
    if (piece.block)
        add_deed(finding, piece.block->allocated, "allocated the block");
    return true;
}

static __attribute__((noreturn)) void report(struct rb_thread *self, uintptr_t address, size_t size,
                                             uintptr_t bad, const char *verb) {
    bool is_freed = *rb_poison_of(bad) == RB_POISON_FREED;
    uintptr_t inside = is_freed ? bad : address;
    struct piece piece = piece_near(inside);
    struct rb_finding *finding = rb_finding_open(is_freed ? RB_USE_AFTER_FREE : RB_HEAP_OVERFLOW,
                                                 rb_place(self->next.site, rb_calls.context));
    if (finding) {
        rb_finding_say(finding, "%s %s %s byte%s at offset %td of a %sblock of %s bytes",
                       rb_thread_name(self).text, verb, grouped(size).text, size == 1 ? "" : "s",
                       (ptrdiff_t)(address - piece.start), is_freed ? "freed " : "",
                       grouped(piece.size).text);
        rb_finding_blame(finding, self, rb_now.events, self->next.site, "%s %s byte%s", verb,
                         grouped(size).text, size == 1 ? "" : "s");
        if (is_freed && piece.block)
            add_deed(finding, piece.block->freed, "freed the block");
        rb_finding_describe(finding, inside);
        rb_finding_add_origin(finding, self);
    }
    rb_schedule_end();
}

void rb_check_heap_range(struct rb_thread *self, uintptr_t address, size_t size, const char *verb) {
    if (!rb_in_heap(address) || size == 0)
        return;
    uintptr_t end = address + RB_MIN(size, RB_HEAP_BASE + RB_HEAP_SIZE - address);
    const uint8_t *poison = rb_first_poison(address, end);
    uintptr_t bad = rb_poisoned_by(poison) + (*poison < RB_GRANULE ? *poison : 0);
    if (*poison && bad < end)
        report(self, address, size, RB_MAX(bad, address), verb);
}

void rb_report_double_free(struct rb_thread *self, uintptr_t address, size_t size, rb_site site) {
    struct rb_finding *finding = rb_finding_open(RB_DOUBLE_FREE, rb_place(site, rb_calls.context));
    if (finding) {
        rb_finding_say(finding, "%s frees a block of %s bytes that is already free",
                       rb_thread_name(self).text, grouped(size).text);
        rb_finding_blame(finding, self, rb_now.events, site, "frees it again");
        if (rb_block_at(address))
            add_deed(finding, rb_block_at(address)->freed, "freed the block");
        rb_finding_describe(finding, address);
        rb_finding_add_origin(finding, self);
    }
    rb_schedule_end();
}

struct rb_block *rb_check_free(uintptr_t address, rb_site site) {
    struct rb_block *block = rb_block_at(address);
    if (rb_unlikely(!block))
        rb_fail(RB_MISUSE, site, "frees it", "free of an address that malloc did not return");
    if (rb_unlikely(block->is_free))
        rb_report_double_free(rb_now.thread, address, block->size, site);
    rb_check_canaries(address, block->size, site);
    return block;
}

/* ---- Overruns by unseen code ---- */

/* A range of an opaque call that has not returned. */
struct guarded {
    struct rb_range range;
    const char *call;
    rb_site site;
    uint32_t event;
    unsigned depth;
};

/* Ranges past the limit are left to the check of their free. */
static struct guarded guarded[256];
static size_t guarded_count;

/* One overrun is enough, and the heap may be half described after it. */
static bool has_overrun;

static bool is_checked(uintptr_t start, size_t size) {
    const uint64_t checked = RB_BY_HIDDEN_CODE * RB_HEAP_PART;
    return rb_now.thread && start - RB_HEAP_BASE < checked && size < checked;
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
    struct rb_blocks blocks = rb_blocks_of((damage.start - RB_HEAP_BASE) / RB_HEAP_PART);
    struct rb_extent first = first_damage(blocks.first, blocks.end);
    return first.start && first.start < damage.start ? first : damage;
}

/* The party is whoever wrote, if `writer` names the call; otherwise whoever came upon the damage.
 */
static void note_overrun(struct rb_extent damage, const char *writer, uint32_t event, rb_site site,
                         const char *role) {
    has_overrun = true;
    struct piece piece = piece_near(damage.start);
    rb_site allocation = piece.block ? piece.block->allocated.site : 0;
    struct rb_finding *finding = rb_finding_open(
        RB_HEAP_OVERFLOW, site ? rb_place(site, rb_calls.context) : rb_place(allocation, 0));
    if (finding) {
        const char *name = rb_buffer_name(piece.start);
        bool is_before = damage.start < piece.start;
        size_t distance =
            is_before ? piece.start - damage.start : damage.end - (piece.start + piece.size);
        rb_finding_say(finding, "%s%s wrote at least %s byte%s %s %s%sa block of %s bytes",
                       writer ? "the opaque call " : "code that racebench does not see",
                       writer ? writer : "", grouped(distance).text, distance == 1 ? "" : "s",
                       is_before ? "before the start of" : "past the end of", name ? name : "",
                       name ? ", " : "", grouped(piece.size).text);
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

void rb_check_live_blocks(void) {
    for (enum rb_customer customer = 0; customer < RB_BY_HIDDEN_CODE && !has_overrun; customer++) {
        struct rb_blocks blocks = rb_blocks_of(customer);
        struct rb_extent damage = first_damage(blocks.first_new, blocks.end);
        if (damage.start)
            note_overrun(damage, NULL, 0, 0, NULL);
    }
}
