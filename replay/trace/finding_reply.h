/* Gives a finding that the library has sent its lines and its names. */
#ifndef RB_REPLAY_TRACE_FINDING_REPLY_H
#define RB_REPLAY_TRACE_FINDING_REPLY_H

#include "replay/trace/finding.h"

struct rb_finding *rb_finding_decode(const struct rb_finding_reply *reply,
                                     struct rb_symbols *symbols);

#endif
