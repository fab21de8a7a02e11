/* Shadow memory: for every 8 bytes of the program, the accesses that a later one could race with.
 *
 * An index has an entry for each chunk of 512 bytes. A chunk whose bytes all have one past, as
 * after memset, a declared range or a loop, has one cell for them; any other is *split* into 64. */
#ifndef RB_DETECT_BUILTIN_SHADOW_H
#define RB_DETECT_BUILTIN_SHADOW_H

#include "scheduler/base/addresses.h"
#include "scheduler/detect/detector.h"

enum { RB_GRANULE = 8, RB_CHUNK = 512, RB_CHUNK_CELLS = RB_CHUNK / RB_GRANULE };

/* How a schedule records accesses: see coarse.c. An entry with no site has its schedule's grade
 * among its flags. */
enum rb_grade { RB_EXACT = 0, RB_COARSE = 8, RB_MIXED = RB_COARSE | 16 };

/* Each half can be compared at once. */
struct rb_access {
    union {
        struct {
            uint32_t event;
            uint16_t thread;
            uint8_t flags;
            uint8_t bytes; /* a bit each; 0: this entry is empty */
        };
        uint64_t stamp;
    };
    union {
        struct {
            rb_site site;
            uint32_t context;
        };
        uint64_t place; /* 0 if it is coarse */
    };
};

#define RB_STAMP_BITS(flags, bytes) ((uint64_t)(flags) << 48 | (uint64_t)(bytes) << 56)

RB_INLINE bool rb_differ_only_in_bytes(uint64_t stamp, uint64_t other) {
    return (stamp ^ other) << 8 == 0;
}

/* More accesses than a cell holds. Cells with one past share theirs. */
struct rb_spill {
    uint32_t sharers;
    uint32_t count;
    uint32_t capacity;
    uint32_t last_plain; /* no access that is not atomic is later than this event */
    _Alignas(16) struct rb_access accesses[];
};

/* Two accesses, or a spill in the stead of their places. Their stamps are then 0, or copies of the
 * last coarse write and read that were added. */
union rb_cell {
    struct rb_access accesses[2];
    uint64_t words[4];
    struct {
        uint64_t write_stamp;
        struct rb_spill *spill;
        uint64_t read_stamp;
        uint64_t marker; /* RB_SPILLED */
    };
};
/* No access has this place. */
#define RB_SPILLED (UINT64_MAX << 32)

/* An entry of the index. Cell 0 is empty for good, and stands for a chunk that has none. */
struct rb_chunk {
    uint32_t first_cell;
    uint32_t last_offset; /* of its cells: 0, or 63 if it is split */
};

#define RB_SHADOW_INDEX ((struct rb_chunk *)RB_SHADOW_INDEX_BASE)
#define RB_SHADOW_CELLS ((union rb_cell *)RB_SHADOW_CELLS_BASE)

void rb_shadow_init(void);

RB_INLINE struct rb_chunk *rb_chunk_of(uintptr_t address) {
    return &RB_SHADOW_INDEX[address % RB_USER_ADDRESSES / RB_CHUNK];
}

RB_INLINE union rb_cell *rb_cell_in(const struct rb_chunk *chunk, uintptr_t address) {
    return &RB_SHADOW_CELLS[chunk->first_cell +
                            ((uint32_t)address / RB_GRANULE & chunk->last_offset)];
}

/* It may move the cells of other chunks. */
void rb_shadow_split(struct rb_chunk *chunk);

/* The cells of the granules from `address` on, of which there are `count` within its chunk, to be
 * changed. If they are the whole chunk and share a cell, `count` becomes 1. */
union rb_cell *rb_shadow_cells(uintptr_t address, size_t *count);

RB_INLINE bool rb_is_spilled(const union rb_cell *cell) {
    return cell->marker == RB_SPILLED;
}

RB_INLINE bool rb_cells_are_equal(const union rb_cell *a, const union rb_cell *b) {
    return ((a->words[0] ^ b->words[0]) | (a->words[1] ^ b->words[1]) |
            (a->words[2] ^ b->words[2]) | (a->words[3] ^ b->words[3])) == 0;
}

/* Whether they differ at most in their events and their calls. */
RB_INLINE bool rb_is_same_access(const struct rb_access *a, const struct rb_access *b) {
    return (a->stamp ^ b->stamp) >> 32 == 0 && a->site == b->site;
}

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

void rb_spill_free(struct rb_spill *spill);

/* The cell is about to be overwritten, and gives up its share of a spill. */
RB_INLINE void rb_cell_let_go(const union rb_cell *cell) {
    if (rb_is_spilled(cell) && --cell->spill->sharers == 0)
        rb_spill_free(cell->spill);
}

RB_INLINE void rb_cell_assign(union rb_cell *cell, const union rb_cell *model) {
    if (rb_is_spilled(model))
        model->spill->sharers++;
    rb_cell_let_go(cell);
    *cell = *model;
}

/* Writes are kept in a cell's first entry and reads in its second, while there is room. */
RB_INLINE struct rb_access *rb_home_of(union rb_cell *cell, unsigned flags) {
    return &cell->accesses[flags & RB_WRITES ? 0 : 1];
}

/* The access has been added to the cell's spill. */
RB_INLINE void rb_cell_note_stamp(union rb_cell *cell, const struct rb_access *access) {
    uint64_t *copy = &rb_home_of(cell, access->flags)->stamp;
    if (access->flags & RB_COARSE)
        *copy = access->stamp | (rb_differ_only_in_bytes(*copy, access->stamp) ? *copy : 0);
}

#endif
