#include "scheduler/intercept/process/cleanup.h"

#include "scheduler/intercept/intercept.h"

#include <limits.h>
#include <stdlib.h>

struct handler {
    struct handler *earlier;
    void (*function)(void *);
    void *argument;
    const void *module;
};

static _Thread_local struct handler *thread_handlers;
static struct handler *exit_handlers;

static struct {
    void (*destructor)(void *);
    void *saved_value;
} keys[PTHREAD_KEYS_MAX];
static pthread_key_t key_limit;

void rb_set_key_destructor(pthread_key_t key, void (*destructor)(void *)) {
    keys[key].destructor = destructor;
    key_limit = RB_MAX(key_limit, key + 1);
}

void rb_save_key_values(void) {
    for (pthread_key_t key = 0; key < key_limit; key++)
        keys[key].saved_value = pthread_getspecific(key);
}

void rb_restore_key_values(void) {
    for (pthread_key_t key = 0; key < key_limit; key++)
        if (keys[key].saved_value)
            pthread_setspecific(key, keys[key].saved_value);
}

/* Handlers outlive the snapshot, so they are on the heap, but not on the program's part of it. */
static void push(struct handler **list, struct handler handler) {
    struct rb_thread *self = rb_hide();
    handler.earlier = *list;
    *list = malloc(sizeof handler);
    if (!*list)
        abort();
    **list = handler;
    rb_show(self);
}

void rb_at_thread_exit(void (*function)(void *), void *argument) {
    push(&thread_handlers, (struct handler){.function = function, .argument = argument});
}

void rb_at_exit(void (*function)(void *), void *argument, const void *module) {
    if (rb_self)
        rb_release(rb_self, rb_side_object(RB_SIDE_EXIT_HANDLERS, 0));
    push(&exit_handlers,
         (struct handler){.function = function, .argument = argument, .module = module});
}

/* A handler may register another, so each round starts again from the newest. */
static void run(struct handler **list, const void *module) {
    for (struct handler **link = list; *link;) {
        struct handler handler = **link;
        if (module && handler.module != module) {
            link = &(*link)->earlier;
            continue;
        }
        *link = handler.earlier;
        if (list == &exit_handlers && rb_self)
            rb_acquire(rb_self, rb_side_object(RB_SIDE_EXIT_HANDLERS, 0));
        handler.function(handler.argument);
        link = list;
    }
}

void rb_run_thread_destructors(void) {
    run(&thread_handlers, NULL);
    bool any = true;
    for (int round = 0; any && round < PTHREAD_DESTRUCTOR_ITERATIONS; round++) {
        any = false;
        for (pthread_key_t key = 0; key < key_limit; key++) {
            void *value = keys[key].destructor ? pthread_getspecific(key) : NULL;
            if (value) {
                any = true;
                pthread_setspecific(key, NULL);
                keys[key].destructor(value);
            }
        }
    }
}

void rb_run_exit_handlers(const void *module) {
    run(&exit_handlers, module);
}

void rb_exit_program(int status, rb_site site) {
    run(&thread_handlers, NULL);
    run(&exit_handlers, NULL);
    rb_modules_finish();
    rb_end_program(status, site);
}

void rb_end_program(int status, rb_site site) {
    if (rb_self)
        rb_step(rb_self, RB_OP_EXIT, 0, site);
    if (status & 0xff)
        rb_fail(RB_EXIT_STATUS, site, "exits", "the program exited with status %d", status & 0xff);
    rb_schedule_end();
}
