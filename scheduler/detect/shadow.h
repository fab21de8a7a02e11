/* Shadow memory: for every 8 bytes of the program, the accesses that a later one could race with.
 *
 * An index has an entry for each chunk of 512 bytes. A chunk that has only been accessed whole, as
 * by memset or a declared range, has one cell for all its bytes; any other has 64. */
#ifndef RB_DETECT_SHADOW_H
#define RB_DETECT_SHADOW_H

#include "scheduler/core/base.h"
#include "scheduler/core/layout.h"

enum { RB_GRANULE = 8, RB_CHUNK = 512, RB_CHUNK_CELLS = RB_CHUNK / RB_GRANULE };

enum rb_access_flag {
    RB_WRITES = 1,
    RB_ATOMIC = 2,
    RB_FREES = 4,
    RB_SPILLED = 128 /* marks a cell, not an access */
};

struct rb_access {
    uint32_t event;
    rb_site site;
    uint32_t context;
    uint16_t thread;
    uint8_t bytes; /* a bit each; 0: this entry is empty */
    uint8_t flags;
};

/* Two accesses, or if the first one's flags are RB_SPILLED, any number elsewhere. */
union rb_cell {
    struct rb_access accesses[2];
    struct {
        struct rb_access marker;
        struct rb_access *accesses;
        uint32_t count;
        uint32_t capacity;
    } spill;
};

/* An entry of the index is 0, or the number of the chunk's first cell, with this bit if it has 64.
 */
#define RB_SPLIT 0x80000000U
#define RB_SHADOW_INDEX ((uint32_t *)RB_SHADOW_INDEX_BASE)
#define RB_SHADOW_CELLS ((union rb_cell *)RB_SHADOW_CELLS_BASE)

void rb_shadow_init(void);

/* Empties it, at a cost that follows what was used. */
void rb_shadow_forget(void);

RB_INLINE uint32_t *rb_shadow_entry(uintptr_t address) {
    return &RB_SHADOW_INDEX[address / RB_CHUNK % (RB_TIB / sizeof(uint32_t))];
}

/* Gives the chunk 64 cells, and returns its new entry. */
uint32_t rb_shadow_split(uint32_t *entry);

RB_INLINE union rb_cell *rb_shadow_cell(uintptr_t address) {
    uint32_t *entry = rb_shadow_entry(address);
    uint32_t first = rb_likely(*entry & RB_SPLIT) ? *entry : rb_shadow_split(entry);
    return &RB_SHADOW_CELLS[first - RB_SPLIT + address / RB_GRANULE % RB_CHUNK_CELLS];
}

/* The cells of the whole chunk at `address`: one or 64. */
union rb_cell *rb_shadow_chunk(uintptr_t address, size_t *count);

/* The cell's entries, some of which may be empty. */
static inline struct rb_access *rb_cell_accesses(union rb_cell *cell, uint32_t *count) {
    bool spilled = cell->spill.marker.flags == RB_SPILLED;
    *count = spilled ? cell->spill.count : 2;
    return spilled ? cell->spill.accesses : cell->accesses;
}

/* Adds an entry to a cell that has no empty one. */
void rb_cell_append(union rb_cell *cell, const struct rb_access *access);
/* Drops the empty entries of a spilled cell. */
void rb_cell_tidy(union rb_cell *cell);

#endif
