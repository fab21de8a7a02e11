#include "scheduler/intercept/process/cleanup.h"

#include "scheduler/base/lifetime.h"
#include "scheduler/intercept/process/signal.h"
#include "scheduler/report/stack.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/wait.h>

struct handler {
    struct handler *earlier;
    void (*function)(void *);
    void *argument;
    const void *module;
    void (*with_status)(int, void *); /* in the place of `function`, from on_exit */
};

static _Thread_local struct handler *thread_handlers;
static struct handler *exit_handlers;
static struct handler *quick_exit_handlers;
static int exit_status;

static RB_TABLE struct {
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

static void push_for_all(struct handler **list, struct handler handler) {
    if (rb_self)
        rb_release(rb_self, rb_side_object(RB_SIDE_EXIT_HANDLERS, 0));
    push(list, handler);
}

void rb_at_exit(void (*function)(void *), void *argument, const void *module) {
    push_for_all(&exit_handlers, (struct handler){NULL, function, argument, .module = module});
}

void rb_on_exit(void (*function)(int, void *), void *argument) {
    push_for_all(&exit_handlers, (struct handler){.argument = argument, .with_status = function});
}

void rb_at_quick_exit(void (*function)(void *)) {
    push_for_all(&quick_exit_handlers, (struct handler){.function = function});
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
        if (list != &thread_handlers && rb_self)
            rb_acquire(rb_self, rb_side_object(RB_SIDE_EXIT_HANDLERS, 0));
        if (handler.function)
            handler.function(handler.argument);
        else
            handler.with_status(exit_status, handler.argument);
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

void rb_run_exit_handlers(const void *module, int status) {
    exit_status = status;
    run(&exit_handlers, module);
}

void rb_run_quick_exit_handlers(void) {
    run(&quick_exit_handlers, NULL);
}

void rb_check_ignores(const struct rb_thread *self) {
    if (self->ignores.accesses || self->ignores.sync)
        rb_warn_of(
            "ignored",
            "a thread ends inside the region that it began to ignore at %s, so nothing that it "
            "did since was checked; end that region",
            rb_place_at(self->ignores.site, false).text);
}

static void check_for_leaks(void) {
    for (uint32_t i = 1; i < rb_threads.count; i++) {
        const struct rb_thread *thread = rb_threads.all[i];
        if (thread->next.state == RB_THREAD_FINISHED && !thread->life.retired &&
            !thread->life.left_behind && thread != rb_threads.main &&
            !rb_is_prebuilt(thread->life.create_site)) {
            rb_warn("a thread that was created at %s has ended, and was never joined or detached",
                    rb_place_at(thread->life.create_site, false).text);
            return;
        }
    }
}

void rb_exit_program(int status, rb_site site) {
    rb_now.thread->signals.asynchronous = 0;
    rb_now.thread->cancellation.disabled = true;
    run(&thread_handlers, NULL);
    rb_run_exit_handlers(NULL, status);
    rb_modules_finish();
    /* Another process may read what is still in a buffer. As in exit, this takes no lock. */
    if (rb_family.count)
        fcloseall();
    rb_check_ignores(rb_now.thread);
    rb_end_program(status, site);
}

void rb_end_program(int status, rb_site site) {
    if (rb_self)
        rb_step(rb_self, RB_OP_EXIT, 0, site);
    if (status & 0xff) {
        rb_prepare_to_die(W_EXITCODE(status & 0xff, 0));
        rb_fail(RB_EXIT_STATUS, site, "exits", "the program exited with status %d", status & 0xff);
    }
    if (rb_own_member)
        rb_me->status = 0;
    check_for_leaks();
    rb_schedule_end();
}
