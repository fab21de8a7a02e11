/* Shadow memory: for every 8 bytes of the program, the accesses that a later one could race with.
 *
 * An index has an entry for each chunk of 512 bytes. A chunk that has been accessed whole, as by
 * memset, a declared range or a loop, has one cell for all its bytes; any other has 64. */
#ifndef RB_DETECT_BUILTIN_SHADOW_H
#define RB_DETECT_BUILTIN_SHADOW_H

#include "scheduler/base/addresses.h"
#include "scheduler/detect/detector.h"

enum { RB_GRANULE = 8, RB_CHUNK = 512, RB_CHUNK_CELLS = RB_CHUNK / RB_GRANULE };

struct rb_access {
    uint32_t event;
    uint32_t context;
    union {
        struct {
            rb_site site;
            uint16_t thread;
            uint8_t flags;
            uint8_t bytes; /* a bit each; 0: this entry is empty */
        };
        uint64_t identity; /* those four, to compare at once */
    };
};

/* More accesses than a cell holds. Cells with one past share theirs. */
struct rb_spill {
    uint32_t sharers;
    uint32_t count;
    uint32_t capacity;
    uint32_t last_plain; /* no access that is not atomic is later than this event */
    _Alignas(16) struct rb_access accesses[];
};

/* Two accesses, or a spill. Then neither place of an identity holds one. */
union rb_cell {
    struct rb_access accesses[2];
    uint64_t words[4];
    struct {
        struct rb_spill *spill;
        uint64_t marker; /* RB_SPILLED */
    };
};
#define RB_SPILLED (UINT64_C(0x80) << 48)

/* An entry of the index is 0, or numbers the chunk's first cell, with this bit if it has 64. */
#define RB_SPLIT 0x80000000U
#define RB_SHADOW_INDEX ((uint32_t *)RB_SHADOW_INDEX_BASE)
#define RB_SHADOW_CELLS ((union rb_cell *)RB_SHADOW_CELLS_BASE)

void rb_shadow_init(void);

RB_INLINE uint32_t *rb_shadow_entry(uintptr_t address) {
    return &RB_SHADOW_INDEX[address / RB_CHUNK % (RB_TIB / sizeof(uint32_t))];
}

/* Gives the chunk 64 cells, and returns its new entry. */
uint32_t rb_shadow_split(uint32_t *entry);

RB_INLINE union rb_cell *rb_cell_in(uint32_t split_entry, uintptr_t address) {
    return &(RB_SHADOW_CELLS - RB_SPLIT)[split_entry + address / RB_GRANULE % RB_CHUNK_CELLS];
}

RB_INLINE union rb_cell *rb_shadow_cell(uintptr_t address) {
    uint32_t *entry = rb_shadow_entry(address);
    return rb_cell_in(rb_likely(*entry & RB_SPLIT) ? *entry : rb_shadow_split(entry), address);
}

RB_INLINE bool rb_is_spilled(const union rb_cell *cell) {
    return cell->marker == RB_SPILLED;
}

RB_INLINE bool rb_cells_are_equal(const union rb_cell *a, const union rb_cell *b) {
    return ((a->words[0] ^ b->words[0]) | (a->words[1] ^ b->words[1]) |
            (a->words[2] ^ b->words[2]) | (a->words[3] ^ b->words[3])) == 0;
}

/* The cells of the whole chunk at `address`: one or 64. */
union rb_cell *rb_shadow_chunk(uintptr_t address, size_t *count);

/* Gives a spilled cell a spill of its own, with room for so many entries. */
void rb_cell_respill(union rb_cell *cell, uint32_t room);

/* The cell's entries, some of which may be empty. They are its own to change. */
RB_INLINE struct rb_access *rb_cell_open(union rb_cell *cell, uint32_t *count) {
    *count = rb_is_spilled(cell) ? cell->spill->count : 2;
    if (!rb_is_spilled(cell))
        return cell->accesses;
    if (cell->spill->sharers > 1)
        rb_cell_respill(cell, *count + 1);
    return cell->spill->accesses;
}

/* Adds an entry to a cell that has just been opened, and drops the empty ones. */
void rb_cell_add(union rb_cell *cell, const struct rb_access *access);

/* Makes `count` cells, which are all equal, equal to `model`. */
void rb_cells_assign(union rb_cell *cells, size_t count, union rb_cell model);

/* Writes are kept in a cell's first entry and reads in its second, while there is room. */
RB_INLINE struct rb_access *rb_home_of(union rb_cell *cell, unsigned flags) {
    return &cell->accesses[flags & RB_WRITES ? 0 : 1];
}

#endif
