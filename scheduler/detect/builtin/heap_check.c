#include "scheduler/detect/builtin/heap_check.h"

#include "scheduler/report/finding.h"

#include <stdio.h>

struct rb_digits rb_grouped(size_t number) {
    struct rb_digits digits;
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

struct rb_piece rb_piece_near(uintptr_t address) {
    const struct rb_block *block = rb_block_near(address);
    if (!block)
        return (struct rb_piece){address, 0, NULL};
    if (block->is_free || block->size == 0 || address < block->start)
        return (struct rb_piece){block->start, block->size, block};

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
    return (struct rb_piece){rb_poisoned_by(first), size, first == base ? block : NULL};
}

static void add_heap_event(struct rb_finding *finding, struct rb_heap_event past,
                           const char *role) {
    if (past.site)
        rb_finding_mention(finding, rb_thread_numbered(past.thread), past.event, past.site, "%s%s",
                           role, past.thread == RB_NONE ? " before the snapshot" : "");
}

bool rb_describe_heap(struct rb_finding *finding, uintptr_t address, const char *name) {
    char *text = finding->reply.object;
    if (!rb_in_heap(address))
        return false;
    if (address >= RB_HEAP_BASE + RB_BY_HIDDEN_CODE * RB_HEAP_PART_SIZE) {
        snprintf(text, sizeof finding->reply.object, "%s",
                 name ? name : "a heap block from an opaque call or a library's constructor");
        return true;
    }
    struct rb_piece piece = rb_piece_near(address);
    snprintf(text, sizeof finding->reply.object, "byte %td of %s%sa heap block of %s bytes",
             (ptrdiff_t)(address - piece.start), name ? name : "", name ? ", " : "",
             rb_grouped(piece.size).text);
    if (piece.block)
        add_heap_event(finding, piece.block->allocated, "allocated the block");
    return true;
}

static __attribute__((noreturn)) void report(struct rb_thread *self, uintptr_t address, size_t size,
                                             uintptr_t bad, const char *verb) {
    bool is_freed = *rb_poison_of(bad) == RB_POISON_FREED;
    uintptr_t inside = is_freed ? bad : address;
    struct rb_piece piece = rb_piece_near(inside);
    struct rb_finding *finding = rb_finding_open(is_freed ? RB_USE_AFTER_FREE : RB_HEAP_OVERFLOW,
                                                 rb_hash_place(self->next.site, rb_calls.context));
    if (finding) {
        rb_finding_say(finding, "%s %s %s byte%s at offset %td of a %sblock of %s bytes",
                       rb_thread_name(self).text, verb, rb_grouped(size).text, size == 1 ? "" : "s",
                       (ptrdiff_t)(address - piece.start), is_freed ? "freed " : "",
                       rb_grouped(piece.size).text);
        rb_finding_blame(finding, self, rb_now.events, self->next.site, "%s %s byte%s", verb,
                         rb_grouped(size).text, size == 1 ? "" : "s");
        if (is_freed && piece.block)
            add_heap_event(finding, piece.block->freed, "freed the block");
        rb_finding_describe(finding, inside);
        rb_finding_add_origin(finding, self);
    }
    rb_schedule_end();
}

void rb_check_usable(struct rb_thread *self, uintptr_t address, size_t size, const char *verb) {
    if (rb_may_be_gone(address) && size)
        rb_check_stack(self, address, size, verb);
    if (!rb_in_heap(address) || size == 0)
        return;
    uintptr_t end = address + RB_MIN(size, RB_HEAP_BASE + RB_HEAP_SIZE - address);
    const uint8_t *poison = rb_first_poison(address, end);
    uintptr_t bad = rb_poisoned_by(poison) + (*poison < RB_GRANULE ? *poison : 0);
    if (*poison && bad < end)
        report(self, address, size, RB_MAX(bad, address), verb);
}

void rb_report_double_free(struct rb_thread *self, uintptr_t address, size_t size, rb_site site) {
    struct rb_finding *finding =
        rb_finding_open(RB_DOUBLE_FREE, rb_hash_place(site, rb_calls.context));
    if (finding) {
        rb_finding_say(finding, "%s frees a block of %s bytes that is already free",
                       rb_thread_name(self).text, rb_grouped(size).text);
        rb_finding_blame(finding, self, rb_now.events, site, "frees it again");
        if (rb_block_at(address))
            add_heap_event(finding, rb_block_at(address)->freed, "freed the block");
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
