#include "scheduler/detect/shadow.h"

#include "scheduler/core/arena.h"
#include "scheduler/core/system.h"
#include "scheduler/detect/race.h"
#include "scheduler/report/channel.h"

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
    rb_shadow_forget();
}

void rb_shadow_forget(void) {
    for (size_t i = 0; i < usage->chunk_count; i++)
        *usage->chunks[i] = 0;
    usage->chunk_count = 0;
    usage->cells = 2; /* 0 means none, and two cells fill a cache line */
}

static uint32_t new_cells(uint32_t *entry, uint32_t count) {
    if (usage->cells > MAX_CELLS)
        rb_refuse("a schedule accesses more than the limit of 16 GiB of memory");
    if (!*entry)
        usage->chunks[usage->chunk_count++] = entry;
    uint32_t first = usage->cells;
    usage->cells += count;
    memset(&RB_SHADOW_CELLS[first], 0, count * sizeof(union rb_cell));
    return first;
}

static void spill(union rb_cell *cell, const struct rb_access *accesses, uint32_t count,
                  uint32_t capacity) {
    struct rb_access *copy = rb_borrow(capacity * sizeof *copy);
    memcpy(copy, accesses, count * sizeof *copy);
    *cell = (union rb_cell){.spill = {copy, RB_SPILLED, count, capacity, 0}};
}

uint32_t rb_shadow_split(uint32_t *entry) {
    uint32_t first = new_cells(entry, RB_CHUNK_CELLS);
    const union rb_cell *whole = &RB_SHADOW_CELLS[*entry];
    for (uint32_t i = 0; *entry && i < RB_CHUNK_CELLS; i++) {
        if (rb_is_spilled(whole))
            spill(&RB_SHADOW_CELLS[first + i], whole->spill.accesses, whole->spill.count,
                  whole->spill.capacity);
        else
            RB_SHADOW_CELLS[first + i] = *whole;
    }
    return *entry = first | RB_SPLIT;
}

union rb_cell *rb_shadow_chunk(uintptr_t address, size_t *count) {
    uint32_t *entry = rb_shadow_entry(address);
    if (!*entry)
        *entry = new_cells(entry, 1);
    *count = *entry & RB_SPLIT ? RB_CHUNK_CELLS : 1;
    return &RB_SHADOW_CELLS[*entry & ~RB_SPLIT];
}

void rb_cell_append(union rb_cell *cell, const struct rb_access *access) {
    union rb_cell old = *cell;
    if (!rb_is_spilled(&old)) {
        spill(cell, old.accesses, 2, 4);
    } else if (old.spill.count == old.spill.capacity) {
        spill(cell, old.spill.accesses, old.spill.count, 2 * old.spill.capacity);
        rb_give_back(old.spill.accesses, old.spill.capacity * sizeof *access);
    }
    cell->spill.accesses[cell->spill.count++] = *access;
}

void rb_cell_tidy(union rb_cell *cell) {
    struct rb_access *accesses = cell->spill.accesses;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < cell->spill.count; i++)
        if (accesses[i].bytes)
            accesses[kept++] = accesses[i];
    cell->spill.count = kept;
}

static void empty(union rb_cell *cells, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (rb_is_spilled(&cells[i]))
            rb_give_back(cells[i].spill.accesses,
                         cells[i].spill.capacity * sizeof(struct rb_access));
    memset(cells, 0, count * sizeof *cells);
}

void rb_forget_accesses(uintptr_t address, size_t size) {
    uintptr_t end = rb_round_up(address + size, RB_GRANULE);
    for (uintptr_t at = rb_round_down(address, RB_GRANULE), stop; at < end; at = stop) {
        stop = RB_MIN(end, rb_round_down(at, RB_CHUNK) + RB_CHUNK);
        if (!*rb_shadow_entry(at))
            continue;
        size_t count = (stop - at) / RB_GRANULE;
        union rb_cell *cells =
            count == RB_CHUNK_CELLS ? rb_shadow_chunk(at, &count) : rb_shadow_cell(at);
        empty(cells, count);
    }
}
