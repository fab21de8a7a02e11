/* A prebuilt library's bounded spin always runs to its end, since no other thread gets a turn in
 * it, and nearly all of that time goes to the pause instruction. Taking the instruction out changes
 * no schedule, so it is done whenever a sample happens to find one. */
#ifndef RB_WORKER_PAUSE_H
#define RB_WORKER_PAUSE_H

#include "scheduler/base/base.h"

void rb_pauses_init(void);

/* Whether a thread that was interrupted at `address` seems to be at a prebuilt library's pause. */
bool rb_is_near_pause(uintptr_t address);

/* An instruction begins at `address`. If it is a pause, all the worker's processes will know. */
void rb_note_instruction(uintptr_t address);

/* Turns those that are known into no-ops in this process, and warns of their libraries. */
void rb_remove_pauses(void);

#endif
