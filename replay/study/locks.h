/* Which locks each side of a race held, and which one guards that memory elsewhere. */
#ifndef RB_REPLAY_STUDY_LOCKS_H
#define RB_REPLAY_STUDY_LOCKS_H

#include "replay/session/execution.h"

/* Fills in the `locks`, `guard` and `locking` of each race of `execution`, by replaying it once or
 * twice. The events are looked at as they come, so a schedule of any length will do. */
bool rb_add_locks(struct rb_execution *execution, struct rb_session *session, GError **error);

#endif
