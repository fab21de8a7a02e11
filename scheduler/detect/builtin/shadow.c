#include "scheduler/detect/builtin/shadow.h"

#include "scheduler/base/channel.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/base/system.h"
#include "scheduler/detect/builtin/race.h"
#include "scheduler/detect/builtin/stores.h"

#include <sys/mman.h>

/* Enough to follow 16 GiB of the program's memory access by access. */
#define MAX_CELLS (RB_SPLIT - RB_CHUNK_CELLS)

/* This outlives a restore, which needs it to empty the index. */
static struct usage {
    uint32_t cells;
    size_t chunk_count;
    uint32_t *chunks[]; /* the entries that are not 0 */
} * usage;

void rb_shadow_init(void) {
    rb_map_at(RB_SHADOW_INDEX_BASE, RB_TIB);
    rb_map_at(RB_SHADOW_CELLS_BASE, RB_TIB);
    /* A large schedule spends most of its time on page faults otherwise. */
    rb_syscall(SYS_madvise, RB_SHADOW_CELLS_BASE + 2 * RB_MIB,
               RB_SPLIT * sizeof(union rb_cell) - 2 * RB_MIB, MADV_HUGEPAGE);
    /* The cells need a sixteenth of their mapping. */
    usage = (struct usage *)&RB_SHADOW_CELLS[RB_SPLIT];
    rb_detector_rewind();
}

/* At a cost that follows what was used. */
void rb_detector_rewind(void) {
    for (size_t i = 0; i < usage->chunk_count; i++)
        *usage->chunks[i] = 0;
    usage->chunk_count = 0;
    usage->cells = 2; /* 0 means none, and two cells fill a cache line */
}

/* Their contents are left over from earlier schedules. `entry` is about to be set. */
static uint32_t new_cells(uint32_t *entry, uint32_t count) {
    if (usage->cells > MAX_CELLS)
        rb_refuse("a schedule accesses more than the limit of 16 GiB of memory");
    if (!*entry)
        usage->chunks[usage->chunk_count++] = entry;
    uint32_t first = usage->cells;
    usage->cells += count;
    return first;
}

static struct rb_spill *new_spill(const struct rb_access *accesses, uint32_t count, uint32_t room) {
    uint32_t capacity = 3;
    while (capacity < room)
        capacity = 2 * capacity + 1;
    struct rb_spill *spill = rb_arena_borrow((capacity + 1) * sizeof *accesses);
    *spill = (struct rb_spill){
        .sharers = 1, .count = count, .capacity = capacity, .last_plain = rb_now.events};
    for (uint32_t i = 0; i < count; i++)
        spill->accesses[i] = accesses[i];
    return spill;
}

static void let_go(const union rb_cell *cell, size_t sharers) {
    if (rb_is_spilled(cell) && (cell->spill->sharers -= (uint32_t)sharers) == 0)
        rb_arena_give_back(cell->spill, (cell->spill->capacity + 1) * sizeof(struct rb_access));
}

static void fill(union rb_cell *cells, size_t count, union rb_cell model) {
    if (rb_is_spilled(&model))
        model.spill->sharers += (uint32_t)count;
    for (size_t i = 0; i < count; i++)
        cells[i] = model;
}

void rb_cells_assign(union rb_cell *cells, size_t count, union rb_cell model) {
    union rb_cell old = *cells;
    fill(cells, count, model);
    let_go(&old, count);
}

void rb_cell_respill(union rb_cell *cell, uint32_t room) {
    struct rb_spill *spill = new_spill(cell->spill->accesses, cell->spill->count, room);
    let_go(cell, 1);
    cell->spill = spill;
}

void rb_cell_add(union rb_cell *cell, const struct rb_access *access) {
    uint32_t count, kept = 0;
    struct rb_access *entries = rb_cell_open(cell, &count);
    for (uint32_t i = 0; i < count; i++)
        if (entries[i].bytes)
            entries[kept++] = entries[i];
    if (kept < 2) {
        struct rb_access other = kept ? entries[0] : (struct rb_access){0};
        let_go(cell, 1);
        *rb_home_of(cell, access->flags) = *access;
        *rb_home_of(cell, ~(unsigned)access->flags) = other;
        return;
    }
    if (!rb_is_spilled(cell))
        *cell =
            (union rb_cell){.words = {(uintptr_t)new_spill(entries, kept, kept + 1), RB_SPILLED}};
    cell->spill->count = kept;
    if (kept == cell->spill->capacity)
        rb_cell_respill(cell, kept + 1);
    cell->spill->accesses[cell->spill->count++] = *access;
    if (!(access->flags & RB_ATOMIC))
        cell->spill->last_plain = access->event;
}

/* Whether no other thread can tell two entries apart. */
static bool are_alike(const struct rb_access *a, const struct rb_access *b) {
    return a->identity == b->identity && a->context == b->context &&
           (a->event == b->event ||
            (a->thread == rb_number(rb_now.thread) && rb_is_recent(a) && rb_is_recent(b)));
}

static bool is_uniform(const union rb_cell *cells) {
    for (size_t i = RB_CHUNK_CELLS - 1; i > 0; i--)
        if (!are_alike(&cells[0].accesses[0], &cells[i].accesses[0]) ||
            !are_alike(&cells[0].accesses[1], &cells[i].accesses[1]))
            return false;
    return !rb_is_spilled(cells);
}

/* A loop that has gone through the chunk before has left that one uniform, and takes its cells
 * along. So a loop over any amount of memory works on 2 KiB of shadow. */
uint32_t rb_shadow_split(uint32_t *entry) {
    uint32_t single = *entry;
    union rb_cell whole = single ? RB_SHADOW_CELLS[single] : (union rb_cell){0};
    uint32_t *before = entry > RB_SHADOW_INDEX ? entry - 1 : entry;
    uint32_t first = *before & ~RB_SPLIT;
    if (*before & RB_SPLIT && is_uniform(&RB_SHADOW_CELLS[first])) {
        *before = single ? single : new_cells(entry, 1);
        RB_SHADOW_CELLS[*before] = RB_SHADOW_CELLS[first];
    } else {
        first = new_cells(entry, RB_CHUNK_CELLS);
    }
    fill(&RB_SHADOW_CELLS[first], RB_CHUNK_CELLS, whole);
    let_go(&whole, 1);
    return *entry = first | RB_SPLIT;
}

union rb_cell *rb_shadow_chunk(uintptr_t address, size_t *count) {
    uint32_t *entry = rb_shadow_entry(address);
    if (!*entry) {
        *entry = new_cells(entry, 1);
        RB_SHADOW_CELLS[*entry] = (union rb_cell){0};
    }
    *count = *entry & RB_SPLIT ? RB_CHUNK_CELLS : 1;
    return &RB_SHADOW_CELLS[*entry & ~RB_SPLIT];
}

void rb_forget_accesses(uintptr_t address, size_t size) {
    rb_forget_stores(address, size);
    uintptr_t end = rb_round_up(address + size, RB_GRANULE);
    for (uintptr_t at = rb_round_down(address, RB_GRANULE), stop; at < end; at = stop) {
        stop = RB_MIN(end, rb_round_down(at, RB_CHUNK) + RB_CHUNK);
        if (!*rb_shadow_entry(at))
            continue;
        size_t count = (stop - at) / RB_GRANULE;
        union rb_cell *cells =
            count == RB_CHUNK_CELLS ? rb_shadow_chunk(at, &count) : rb_shadow_cell(at);
        for (size_t i = 0; i < count; i++)
            rb_cells_assign(&cells[i], 1, (union rb_cell){0});
    }
}
