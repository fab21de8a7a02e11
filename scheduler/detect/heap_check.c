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

void rb_poison_tail(uintptr_t start, size_t size, size_t capacity) {
    size_t whole = rb_round_down(size, RB_GRANULE);
    rb_poison(start + whole, capacity - whole, RB_POISON_RED_ZONE);
    if (size > whole)
        *rb_poison_of(start + whole) = (uint8_t)(size - whole);
}

static bool is_red(uint8_t poison) {
    return poison == RB_POISON_RED_ZONE || poison == RB_POISON_BLOCK_START;
}

/* The piece that holds `address`, or the nearest one if that is in a red zone. */
static struct piece piece_near(uintptr_t address) {
    const uint8_t *base = rb_poison_of(rb_round_down(address, RB_HEAP_PART));
    const uint8_t *at = rb_poison_of(address);
    const uint8_t *before = at, *after = at;
    while (before > base && is_red(*before))
        before--;
    while (*after == RB_POISON_RED_ZONE)
        after++;
    /* Overflows are commoner than underflows, so only the bytes just before a block are its. */
    bool under = *after == RB_POISON_BLOCK_START && (is_red(*before) || after - at < 2);
    const uint8_t *first = under ? after + 1 : before;
    bool is_freed = *first == RB_POISON_FREED;
    while (!under && first > base && first[-1] == (is_freed ? RB_POISON_FREED : RB_POISON_NONE))
        first--;

    const uint8_t *end = first;
    const uint8_t *limit = first + RB_GIB;
    while (end < limit && *end == (is_freed ? RB_POISON_FREED : RB_POISON_NONE))
        end++;
    struct piece piece = {
        .start = RB_HEAP_BASE + (uintptr_t)(first - rb_poison_of(RB_HEAP_BASE)) * RB_GRANULE,
        .size = (size_t)(end - first) * RB_GRANULE + (*end < RB_GRANULE ? *end : 0),
    };
    piece.block = rb_block_at(piece.start);
    if (piece.block && piece.block->is_free)
        piece.size = piece.block->size;
    return piece;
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
    const uint8_t *poison = rb_poison_of(address);
    const uint8_t *last = rb_poison_of(end - 1);
    for (uint64_t word; last - poison >= 8 && (memcpy(&word, poison, 8), word == 0);)
        poison += 8;
    while (poison < last && !*poison)
        poison++;

    uintptr_t granule =
        RB_HEAP_BASE + (uintptr_t)(poison - rb_poison_of(RB_HEAP_BASE)) * RB_GRANULE;
    uintptr_t bad = granule + (*poison < RB_GRANULE ? *poison : 0);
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
    return block;
}
