/* The compiler's hooks for plain accesses and calls: the events of builtin/access.c, and then
 * ThreadSanitizer's own hook. */
#include "scheduler/detect/tsan/interface.h"
#include "scheduler/intercept/intercept.h"
#include "scheduler/memory/calls.h"

static void count(struct rb_thread *self, enum rb_op op, uintptr_t address, size_t size,
                  uintptr_t caller) {
    rb_site site = rb_site_at(caller);
    rb_access_event(self, op, address, size, site);
    rb_remember_access(self, address, size, site);
}

RB_INLINE void hook_access(enum rb_op op, const void *address, size_t size, uintptr_t caller) {
    if (rb_self && size)
        count(rb_self, op, (uintptr_t)address, size, caller);
}

#define ACCESS_HOOK(name, op, size)                                                                \
    RB_WRAP_HOOK(void, name, void *address) {                                                      \
        hook_access(op, address, size, RB_CALLER_ADDRESS);                                         \
        RB_JUMP real_##name(address);                                                              \
    }
#define ACCESS_HOOKS(prefix, size)                                                                 \
    ACCESS_HOOK(prefix##read##size, RB_OP_READ, size)                                              \
    ACCESS_HOOK(prefix##write##size, RB_OP_WRITE, size)

RB_FOR_EACH_ACCESS(ACCESS_HOOKS)
ACCESS_HOOK(vptr_read, RB_OP_READ, sizeof(void *))

/* These two are the plug-in's, so ThreadSanitizer has none. */
#define UPDATE_HOOKS(size)                                                                         \
    RB_HOOK(int, rb_read_to_write##size, void *address) {                                          \
        rb_access_for(RB_CALLER_ADDRESS, address, size, 0);                                        \
        return false;                                                                              \
    }                                                                                              \
    RB_HOOK(void, rb_write_after_read##size, void *address) {                                      \
        rb_access_for(RB_CALLER_ADDRESS, address, size, RB_WRITES);                                \
    }

RB_FOR_EACH_WORD_SIZE(UPDATE_HOOKS)

RB_WRAP_HOOK(void, read_range, void *address, size_t size) {
    hook_access(RB_OP_READ, address, size, RB_CALLER_ADDRESS);
    RB_JUMP real_read_range(address, size);
}

RB_WRAP_HOOK(void, write_range, void *address, size_t size) {
    hook_access(RB_OP_WRITE, address, size, RB_CALLER_ADDRESS);
    RB_JUMP real_write_range(address, size);
}

RB_WRAP_HOOK(void, vptr_update, void **pointer, void *table) {
    hook_access(*pointer == table ? RB_OP_READ : RB_OP_WRITE, pointer, sizeof *pointer,
                RB_CALLER_ADDRESS);
    RB_JUMP real_vptr_update(pointer, table);
}

RB_WRAP_HOOK(void, func_entry, void *caller) {
    rb_enter_call((uintptr_t)caller);
    RB_JUMP real_func_entry(caller);
}

RB_WRAP_HOOK(void, func_exit, void) {
    rb_leave_call();
    RB_JUMP real_func_exit();
}
