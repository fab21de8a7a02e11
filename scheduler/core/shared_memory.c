#include "scheduler/base/addresses.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/core/family.h"

/* A fresh mapping never has an old one's address, so none need be forgotten but the oldest. */
static RB_TABLE struct rb_extent mappings[256];
static size_t mapping_count;

void rb_note_shared_mapping(uintptr_t start, size_t size) {
    mappings[mapping_count++ % RB_COUNT(mappings)] = (struct rb_extent){start, start + size};
}

bool rb_lies_in_shared_mapping(uintptr_t address) {
    for (size_t i = 0; i < RB_MIN(mapping_count, RB_COUNT(mappings)); i++)
        if (address >= mappings[i].start && address < mappings[i].end)
            return true;
    return address - RB_SHARED_BASE < RB_SHARED_SIZE;
}
