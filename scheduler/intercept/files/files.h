/* Calls on paths and on open files. They are points, and conflict by path and by file. */
#ifndef RB_INTERCEPT_FILES_FILES_H
#define RB_INTERCEPT_FILES_FILES_H

#include "scheduler/intercept/io/io.h"

/* What a call writes if it changes where other paths lead, or looks at many of them. */
#define RB_TREE_OBJECT RB_PATH_OBJECT(0)

/* ---- path_calls.c ---- */

/* Any call whose rule has paths. */
rb_handler rb_path_call;

/* ---- path_order.c: paths are absolute and tidy ---- */

void rb_acquire_path(struct rb_thread *self, const char *path);
void rb_release_path(struct rb_thread *self, const char *path);
void rb_acquire_entries(struct rb_thread *self, const char *folder);

/* ---- sharing.c: the files that, without --private, every schedule sees ---- */

void rb_files_init(void);

/* The first that a schedule of this worker has changed, or NULL. */
const char *rb_shared_file(void);
void rb_note_shared_file(const char *path);
void rb_note_path_use(void);

/* Around a schedule. */
void rb_sharing_begin(bool is_replay);
void rb_sharing_end(void);

/* ---- open.c ---- */

/* Does the work of an open whose event has run. `is_new`: the path did not exist. */
long rb_open_path(const struct rb_system_call *call, int flags, bool is_new);
rb_handler rb_memfd_create;

/* ---- file_calls.c ---- */

rb_handler rb_examine_file, rb_change_file, rb_sync_file, rb_seek, rb_list, rb_ioctl;

/* ---- file_times.c ---- */

/* Puts the virtual times of a file into `result`, which a call of the stat family has filled. */
void rb_show_file_times(struct rb_thread *self, long number, void *result);

/* Whether a call is of the utime family; and what it does with its argument `times`. */
bool rb_sets_times(long number);
void rb_note_given_times(struct rb_file *file, long number, long times);

/* ---- file_lock.c ---- */

rb_handler rb_flock, rb_fcntl;

#endif
