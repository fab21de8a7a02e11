/* A prebuilt library may order two threads by atomics that no hook sees, and make no event while it
 * does. So that no load is then stale where it could not be, each call into one settles the stores.
 * Where its calls cannot be followed, no load is stale at all. */
#ifndef RB_MEMORY_PREBUILT_CALLS_H
#define RB_MEMORY_PREBUILT_CALLS_H

#include "scheduler/modules/module.h"

/* Sends those of an instrumented file through relays. */
void rb_follow_prebuilt_calls(const struct rb_module *module);

/* The program has a way to call this library that passes no relay. */
void rb_note_unfollowed_calls(const struct rb_module *library);

#endif
