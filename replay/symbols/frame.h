/* A symbolised place in the code. A stack is a GPtrArray that owns its frames, innermost first. */
#ifndef RB_REPLAY_SYMBOLS_FRAME_H
#define RB_REPLAY_SYMBOLS_FRAME_H

#include "replay/base/json.h"

/* The strings are interned: never freed, and equal exactly when their pointers are. */
struct rb_frame {
    const char *function; /* demangled; NULL if unknown */
    const char *outlined; /* of an OpenMP region: what the compiler calls it. JSON leaves it out */
    const char *path;     /* of the source, as it was when compiled; NULL without debug data */
    const char *file;     /* the end of `path` that says where it lies in its project */
    const char *module;   /* the name of the executable or library, without its folder */
    uint32_t line;
    uint32_t column; /* in bytes, from 1; or 0 */
    uint32_t offset; /* the address as the module's ELF file counts it */
    bool user;       /* in instrumented code, and not in a system header */
};

GPtrArray *rb_stack_new(void);
void rb_stack_add(GPtrArray *stack, const struct rb_frame *frame); /* copies it */

/* The innermost frame in the user's code, or else the innermost of all; NULL if there is none. */
const struct rb_frame *rb_stack_location(const GPtrArray *stack);
uint32_t rb_stack_location_index(const GPtrArray *stack); /* 0 if there is none */

/* "queue.c:88", or "libz.so.1+0x1a2b" without debug data. The caller frees it. */
char *rb_frame_place(const struct rb_frame *frame);

/* A function's name without its result, parameters and template arguments. Interned; "??" for NULL.
 */
const char *rb_short_function(const char *function);

json_t *rb_stack_to_json(const GPtrArray *stack);
GPtrArray *rb_stack_from_json(struct rb_reader *reader, const json_t *json);

#endif
