#include "scheduler/detect/builtin/heap.h"

#include "scheduler/base/channel.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/base/mode.h"
#include "scheduler/base/system.h"
#include "scheduler/core/now.h"
#include "scheduler/decide/choice.h"
#include "scheduler/detect/builtin/poison.h"

#include <sys/mman.h>

#define LARGEST_BLOCK (64 * RB_GIB)
/* A schedule that quarantines reuses its oldest blocks once this much is free. */
#define QUARANTINE (64 * RB_MIB)

enum {
    MIN_ALIGNMENT = 16,
    SIZE_CLASSES = 128,
    ALIGNMENT_CLASSES = 4, /* 16, 64, a page, and more, which is never reused */
    /* The least red zone between blocks. Programs hash addresses, so stored traces depend on it. */
    GAP = 48,
    LEAST_STRIDE = GAP + MIN_ALIGNMENT
};

_Static_assert(sizeof(struct rb_block) <= LEAST_STRIDE, "a part's records fit in as many bytes");

enum policy { UNDECIDED, QUARANTINES, REUSES };

struct freed_list {
    struct rb_block *first;
    struct rb_block *last;
};

static struct {
    uintptr_t top[RB_HEAP_PARTS];
    struct rb_blocks blocks[RB_HEAP_PARTS];
    size_t quarantined[RB_HEAP_PARTS];
    enum policy policy;
} heap;

static RB_TABLE struct freed_list freed[RB_HEAP_PARTS][ALIGNMENT_CLASSES][SIZE_CLASSES];

static uintptr_t part_base(enum rb_heap_part part) {
    return RB_HEAP_BASE + part * RB_HEAP_PART_SIZE;
}

static enum rb_heap_part part_of(uintptr_t address) {
    return (enum rb_heap_part)((address - RB_HEAP_BASE) / RB_HEAP_PART_SIZE);
}

/* Which of its part's blocks starts at `address`. It is only a hint, so no restore resets it. */
static uint32_t *index_entry(uintptr_t address) {
    return (uint32_t *)RB_BLOCK_INDEX_BASE + (address - RB_HEAP_BASE) / LEAST_STRIDE;
}

void rb_heap_init(void) {
    rb_map_at(RB_HEAP_BASE, RB_SHADOW_INDEX_BASE - RB_HEAP_BASE);
    for (enum rb_heap_part part = 0; part < RB_HEAP_PARTS; part++) {
        struct rb_block *records = (struct rb_block *)(RB_BLOCKS_BASE + part * RB_HEAP_PART_SIZE);
        heap.blocks[part] = (struct rb_blocks){records, records, records};
        heap.top[part] = part_base(part);
    }
}

/* Steps of 16 bytes up to 128, then four steps to each doubling. */
static unsigned size_class(size_t size) {
    if (size <= 128)
        return (unsigned)((RB_MAX(size, 1) - 1) / 16);
    unsigned doublings = 63 - (unsigned)__builtin_clzl(size - 1);
    return 4 * (doublings - 6) + (unsigned)((size - 1) >> (doublings - 2));
}

static size_t capacity_of(unsigned class) {
    return class < 8 ? 16UL * (class + 1) : (size_t)(class % 4 + 5) << (class / 4 + 3);
}

/* A larger block gets a wider red zone, since its overflows go further. */
static size_t with_red_zone(size_t size) {
    return size + RB_MIN(size / 8, 2048);
}

struct rb_heap_event rb_heap_event_now(const struct rb_thread *self, rb_site site) {
    if (!self || !rb_process.after_snapshot)
        return (struct rb_heap_event){site, 0, RB_NONE};
    return (struct rb_heap_event){site, rb_now.events, rb_number(self)};
}

static bool reuses_at_once(enum rb_heap_part part) {
    if (part == RB_BY_HIDDEN_CODE)
        return true;
    /* A choice would end the opening, and reuse shows no race before there is another thread. */
    if (heap.policy == UNDECIDED && rb_thread_ids > (rb_controls_world() ? 1 : 0))
        heap.policy = rb_choose_once(RB_CHOICE_HEAP_REUSE, 2) ? REUSES : QUARANTINES;
    return heap.policy == REUSES;
}

static struct rb_block *reuse(enum rb_heap_part part, struct freed_list *list) {
    struct rb_block *block = list->first;
    if (!block || (!reuses_at_once(part) && heap.quarantined[part] <= QUARANTINE))
        return NULL;
    list->first = block->next_freed;
    heap.quarantined[part] -= capacity_of(block->size_class);
    return block;
}

static struct rb_block *carve(enum rb_heap_part part, size_t capacity, size_t alignment) {
    uintptr_t top = heap.top[part];
    uintptr_t start = rb_round_up(top + GAP, alignment), end = start + capacity;
    if (end + RB_MIB > part_base(part) + RB_HEAP_PART_SIZE)
        return NULL;
    if (part != RB_BY_HIDDEN_CODE) {
        rb_lay_canaries(top, top + GAP);
        rb_poison(top + GAP, start - top - GAP, RB_POISON_RED_ZONE);
        rb_lay_canaries(start - GAP, start);
        rb_lay_canaries(end, end + GAP);
    }
    /* Huge pages save most of a large block's faults. A still larger one is likely to be sparse. */
    if (capacity >= 16 * RB_MIB && capacity <= 4 * RB_GIB)
        rb_syscall(SYS_madvise, rb_round_up(start, RB_PAGE), capacity - RB_PAGE, MADV_HUGEPAGE);
    heap.top[part] = end;
    struct rb_block *block = heap.blocks[part].end++;
    *index_entry(start) = (uint32_t)(block - heap.blocks[part].first);
    block->start = start;
    return block;
}

void *rb_heap_allocate(struct rb_thread *self, size_t size, size_t alignment, bool zeroed,
                       rb_site site) {
    static const size_t alignments[ALIGNMENT_CLASSES] = {MIN_ALIGNMENT, 64, RB_PAGE, 0};
    if (size > LARGEST_BLOCK || alignment > RB_GIB)
        return NULL;
    enum rb_heap_part part = !self                  ? RB_BY_HIDDEN_CODE
                             : rb_is_prebuilt(site) ? RB_BY_LIBRARY
                                                    : RB_BY_PROGRAM;
    unsigned aligned = (alignment > MIN_ALIGNMENT) + (alignment > 64) + (alignment > RB_PAGE);
    unsigned class = size_class(with_red_zone(size));
    size_t capacity = capacity_of(class);

    struct rb_block *block = alignments[aligned] ? reuse(part, &freed[part][aligned][class]) : NULL;
    if (block) {
        if (self)
            rb_poison(block->start, rb_round_down(size, RB_GRANULE), RB_POISON_NONE);
        if (zeroed)
            memset((void *)block->start, 0, size);
    } else if (!(block = carve(part, capacity, RB_MAX(alignment, alignments[aligned])))) {
        return NULL;
    }
    *block = (struct rb_block){
        .start = block->start,
        .size = size,
        .allocated = rb_heap_event_now(self, site),
        .size_class = (uint8_t) class,
        .alignment_class = (uint8_t)aligned,
    };
    if (self)
        rb_poison_tail(block->start, size, capacity);
    return (void *)block->start;
}

void rb_heap_release(struct rb_thread *self, struct rb_block *block, rb_site site) {
    enum rb_heap_part part = part_of(block->start);
    block->is_free = true;
    block->freed = rb_heap_event_now(self, site);
    if (part != RB_BY_HIDDEN_CODE)
        rb_poison(block->start, RB_MAX(block->size, 1), RB_POISON_FREED);
    rb_forget_accesses(block->start, capacity_of(block->size_class));
    rb_drop_atomics(block->start, block->size);
    heap.quarantined[part] += capacity_of(block->size_class);

    /* Reuse takes the newest block, as real allocators do, and quarantine the oldest. */
    struct freed_list *list = &freed[part][block->alignment_class][block->size_class];
    bool in_front = !list->first || reuses_at_once(part);
    block->next_freed = in_front ? list->first : NULL;
    if (!block->next_freed) {
        if (!in_front)
            list->last->next_freed = block;
        list->last = block;
    }
    if (in_front)
        list->first = block;
}

bool rb_heap_resize(struct rb_block *block, size_t size) {
    /* A small block always moves, so that a pointer kept across realloc is caught. */
    if (block->size < RB_PAGE || size > LARGEST_BLOCK ||
        size_class(with_red_zone(size)) != block->size_class)
        return false;
    if (part_of(block->start) != RB_BY_HIDDEN_CODE) {
        uintptr_t kept = rb_round_down(RB_MIN(size, block->size), RB_GRANULE);
        uintptr_t start = block->start + kept;
        rb_end_all_recency();
        rb_poison(start, rb_round_down(size - kept, RB_GRANULE), RB_POISON_NONE);
        size_t changed = rb_round_up(RB_MAX(size, block->size), RB_GRANULE) + RB_CANARY_REACH;
        rb_poison_tail(start, size - kept, RB_MIN(changed, capacity_of(block->size_class)) - kept);
    }
    block->size = size;
    return true;
}

struct rb_block *rb_block_at(uintptr_t address) {
    if (address - RB_HEAP_BASE >= RB_HEAP_PARTS * RB_HEAP_PART_SIZE)
        return NULL;
    const struct rb_blocks *blocks = &heap.blocks[part_of(address)];
    struct rb_block *block = blocks->first + *index_entry(address);
    return block < blocks->end && block->start == address ? block : NULL;
}

/* Overflows are commoner than underflows, so of a gap only the last bytes are the next block's. */
static uintptr_t end_of_claim(const struct rb_block *block) {
    return block->start + capacity_of(block->size_class) + GAP - MIN_ALIGNMENT;
}

const struct rb_block *rb_block_near(uintptr_t address) {
    const struct rb_blocks *blocks = &heap.blocks[part_of(address)];
    const struct rb_block *low = blocks->first, *high = blocks->end;
    while (high - low > 1) {
        const struct rb_block *middle = low + (high - low) / 2;
        *(address < end_of_claim(middle - 1) ? &high : &low) = middle;
    }
    return low < high ? low : NULL;
}

struct rb_blocks rb_blocks_of(enum rb_heap_part part) {
    return heap.blocks[part];
}

void rb_heap_wipe_unused(void) {
    for (enum rb_heap_part part = 0; part < RB_HEAP_PARTS; part++) {
        /* A snapshot may hold the last red zone, and only a write tells a restore of a change. */
        uintptr_t start = heap.top[part], page = rb_round_up(start + LEAST_STRIDE, RB_PAGE);
        memset((void *)start, 0, page - start);
        rb_syscall(SYS_madvise, page, part_base(part) + RB_HEAP_PART_SIZE - page, MADV_DONTNEED);
    }
}

void rb_heap_snapshot(void) {
    /* What libraries allocated as they loaded depends on paths, and must move nothing later. */
    for (enum rb_heap_part part = 0; part < RB_HEAP_PARTS; part++) {
        heap.top[part] = rb_round_up(heap.top[part] + RB_PAGE, RB_MIB);
        heap.blocks[part].first_new = heap.blocks[part].end;
    }
    memset(freed[RB_BY_HIDDEN_CODE], 0, sizeof freed[RB_BY_HIDDEN_CODE]);
    heap.policy = UNDECIDED;
}

void rb_detector_extents(struct rb_extent extents[RB_DETECTOR_EXTENTS]) {
    _Static_assert(RB_DETECTOR_EXTENTS == 3 * RB_HEAP_PARTS, "blocks, poison and records");
    for (size_t part = 0; part < RB_HEAP_PARTS; part++) {
        struct rb_extent blocks = {part_base((enum rb_heap_part)part), heap.top[part]};
        *extents++ = blocks;
        *extents++ = (struct rb_extent){(uintptr_t)rb_poison_of(blocks.start),
                                        (uintptr_t)rb_poison_of(blocks.end)};
        *extents++ = (struct rb_extent){(uintptr_t)heap.blocks[part].first,
                                        rb_round_up((uintptr_t)heap.blocks[part].end, RB_PAGE)};
    }
}
