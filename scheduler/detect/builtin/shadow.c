#include "scheduler/detect/builtin/shadow.h"

#include "scheduler/base/channel.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/base/system.h"
#include "scheduler/detect/builtin/race.h"
#include "scheduler/detect/builtin/stores.h"

#include <sys/mman.h>

/* Enough to follow 16 GiB of the program's memory access by access. */
#define MAX_CELLS (UINT32_C(1) << 31)

/* A chunk is looked at again after this many others have been split. Its blocks may have been freed
 * by then, and its cells are still in the cache. */
enum { SECOND_LOOK = 128 };

/* This outlives a restore, which needs it to empty the index. */
static struct usage {
    uint32_t cells;
    uint32_t spare[2]; /* lists of single cells and of 64, linked through their first words */
    size_t splits;
    struct rb_chunk *lately_split[SECOND_LOOK];
    size_t chunk_count;
    struct rb_chunk *chunks[]; /* those that have cells */
} * usage;

static const union rb_cell empty_cell;

void rb_shadow_init(void) {
    rb_map_at(RB_SHADOW_INDEX_BASE, RB_DETECTOR_END - RB_SHADOW_INDEX_BASE);
    rb_map_at(RB_SHADOW_CELLS_BASE, RB_TIB);
    /* A large schedule spends most of its time on page faults otherwise. */
    rb_syscall(SYS_madvise, RB_SHADOW_CELLS_BASE + 2 * RB_MIB,
               MAX_CELLS * sizeof(union rb_cell) - 2 * RB_MIB, MADV_HUGEPAGE);
    /* The cells need a sixteenth of their mapping. */
    usage = (struct usage *)&RB_SHADOW_CELLS[MAX_CELLS];
    rb_detector_rewind();
}

/* At a cost that follows what was used. */
void rb_detector_rewind(void) {
    for (size_t i = 0; i < usage->chunk_count; i++)
        *usage->chunks[i] = (struct rb_chunk){0};
    usage->chunk_count = usage->splits = 0;
    usage->spare[0] = usage->spare[1] = 0;
    usage->cells = 2; /* two fill a cache line */
}

/* ---- Cells ---- */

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

void rb_spill_free(struct rb_spill *spill) {
    rb_arena_give_back(spill, (spill->capacity + 1) * sizeof(struct rb_access));
}

void rb_cell_respill(union rb_cell *cell, uint32_t room) {
    struct rb_spill *spill = new_spill(cell->spill->accesses, cell->spill->count, room);
    rb_cell_let_go(cell);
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
        rb_cell_let_go(cell);
        *rb_home_of(cell, access->flags) = *access;
        *rb_home_of(cell, ~(unsigned)access->flags) = other;
        return;
    }
    if (!rb_is_spilled(cell)) {
        /* The spill and the marker overwrite the entries' places, and leave their stamps. */
        cell->spill = new_spill(entries, kept, kept + 1);
        cell->marker = RB_SPILLED;
        cell->write_stamp = cell->accesses[0].flags & RB_COARSE ? cell->write_stamp : 0;
        cell->read_stamp = cell->accesses[1].flags & RB_COARSE ? cell->read_stamp : 0;
    }
    cell->spill->count = kept;
    if (kept == cell->spill->capacity)
        rb_cell_respill(cell, kept + 1);
    cell->spill->accesses[cell->spill->count++] = *access;
    rb_cell_note_stamp(cell, access);
    if (!(access->flags & RB_ATOMIC))
        cell->spill->last_plain = rb_now.events;
}

/* ---- Chunks ---- */

/* Gives the chunk `count` cells in the place of those that it has, each with the past of its first.
 * Those were all alike. */
static void reshape(struct rb_chunk *chunk, uint32_t count) {
    union rb_cell *old = &RB_SHADOW_CELLS[chunk->first_cell], model = *old;
    if (chunk->first_cell) {
        old->words[0] = usage->spare[chunk->last_offset > 0];
        usage->spare[chunk->last_offset > 0] = chunk->first_cell;
    } else {
        usage->chunks[usage->chunk_count++] = chunk;
    }
    if (rb_is_spilled(&model))
        model.spill->sharers += count - chunk->last_offset - 1;

    uint32_t *spare = &usage->spare[count > 1];
    *chunk = (struct rb_chunk){*spare ?: usage->cells, count - 1};
    union rb_cell *cells = &RB_SHADOW_CELLS[chunk->first_cell];
    if (*spare)
        *spare = (uint32_t)cells->words[0];
    else if ((usage->cells += count) > MAX_CELLS)
        rb_refuse("a schedule accesses more than the limit of 16 GiB of memory");
    if (rb_cells_are_equal(&model, &empty_cell))
        memset(cells, 0, count * sizeof *cells);
    else
        for (uint32_t i = 0; i < count; i++)
            cells[i] = model;
}

/* Whether no other thread can tell two entries apart. */
static bool are_alike(const struct rb_access *a, const struct rb_access *b) {
    return rb_is_same_access(a, b) && a->context == b->context &&
           (a->event == b->event || (rb_is_recent(a) && rb_is_recent(b)));
}

static bool have_one_past(const union rb_cell *a, const union rb_cell *b) {
    return rb_cells_are_equal(a, b) ||
           (!rb_is_spilled(a) && !rb_is_spilled(b) && are_alike(&a->accesses[0], &b->accesses[0]) &&
            are_alike(&a->accesses[1], &b->accesses[1]));
}

static void fold_if_uniform(struct rb_chunk *chunk) {
    const union rb_cell *cells = &RB_SHADOW_CELLS[chunk->first_cell];
    for (uint32_t i = chunk->last_offset; i > 0; i--)
        if (!have_one_past(cells, &cells[i]))
            return;
    if (chunk->last_offset)
        reshape(chunk, 1);
}

/* A loop that has gone through the chunk before has left that one uniform, and so takes its cells
 * along. A loop over any amount of memory then works on 2 KiB of shadow. */
void rb_shadow_split(struct rb_chunk *chunk) {
    struct rb_chunk **due = &usage->lately_split[usage->splits % SECOND_LOOK];
    if (usage->splits++ >= SECOND_LOOK)
        fold_if_uniform(*due);
    *due = chunk;
    if (chunk > RB_SHADOW_INDEX)
        fold_if_uniform(chunk - 1);
    reshape(chunk, RB_CHUNK_CELLS);
}

union rb_cell *rb_shadow_cells(uintptr_t address, size_t *count) {
    struct rb_chunk *chunk = rb_chunk_of(address);
    if (rb_likely(chunk->last_offset))
        return rb_cell_in(chunk, address);
    if (*count < RB_CHUNK_CELLS)
        rb_shadow_split(chunk);
    else if (!chunk->first_cell)
        reshape(chunk, 1);
    *count = chunk->last_offset ? *count : 1;
    return rb_cell_in(chunk, address);
}

void rb_forget_accesses(uintptr_t address, size_t size) {
    rb_forget_stores(address, size);
    uintptr_t end = rb_round_up(address + size, RB_GRANULE);
    for (uintptr_t at = rb_round_down(address, RB_GRANULE), stop; at < end; at = stop) {
        stop = RB_MIN(end, rb_round_down(at, RB_CHUNK) + RB_CHUNK);
        if (!rb_chunk_of(at)->first_cell)
            continue;
        size_t count = (stop - at) / RB_GRANULE;
        union rb_cell *cells = rb_shadow_cells(at, &count);
        for (size_t i = 0; i < count; i++)
            rb_cell_assign(&cells[i], &empty_cell);
        if (count == RB_CHUNK_CELLS)
            reshape(rb_chunk_of(at), 1);
    }
}
