/* Named semaphores are emulated: each schedule has names of its own, which its children share and
 * no other process does. */
#ifndef RB_INTERCEPT_SYNC_NAMED_SEMAPHORE_H
#define RB_INTERCEPT_SYNC_NAMED_SEMAPHORE_H

void rb_named_semaphores_init(void);

/* Those that are open at the snapshot begin each schedule as they were then. */
void rb_named_semaphores_snapshot(void);
void rb_named_semaphores_rewind(void);

#endif
