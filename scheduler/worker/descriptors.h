/* Descriptors that were open at the snapshot. Every schedule shares them, under either isolation.
 */
#ifndef RB_WORKER_DESCRIPTORS_H
#define RB_WORKER_DESCRIPTORS_H

#include "scheduler/base/base.h"

/* Notes which are open, and where in their files they stand. */
void rb_descriptors_note(void);
bool rb_descriptor_is_inherited(long fd);

/* Puts each file back where it stood. */
void rb_descriptors_rewind(void);

#endif
