/* Names the part of a global variable that lies at an offset, by its type in DWARF. */
#ifndef RB_REPLAY_SYMBOLS_MEMBERS_H
#define RB_REPLAY_SYMBOLS_MEMBERS_H

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdint.h>

/* Adds each variable below `scope` that has a fixed address: the address -> its Dwarf_Die, which
 * the table must free. */
void rb_index_variables(Dwarf_Die *scope, GHashTable *variables);

/* Appends the smallest part that holds those bytes, as in "[1].lock". A type from a system header
 * has no parts. Returns the offset within that part. */
uint64_t rb_append_members(Dwarf_Die *variable, uint64_t offset, uint64_t size, GString *name);

#endif
