#include "scheduler/decide/pick.h"
#include "scheduler/intercept/process/life.h"
#include "scheduler/intercept/process/timer.h"

static void (*pending_errand)(struct rb_thread *kernel);

static bool has_news(const struct rb_thread *kernel) {
    return pending_errand || kernel->wait.data != rb_next_timer() ||
           (rb_has_cpu_timer() &&
            (kernel->address == RB_SIGNAL_OBJECT(SIGALRM) || rb_is_cpu_timer_due()));
}

static __attribute__((noreturn)) void *serve(void *unused RB_UNUSED) {
    static const struct rb_wait idle = {"for a timer", has_news, .awaited = NULL};
    for (struct rb_thread *self = rb_self;;) {
        rb_announce(self, RB_OP_WAKE,
                    rb_has_cpu_timer() ? rb_polled_address() : RB_SIGNAL_OBJECT(SIGALRM),
                    self->life.create_site);
        rb_conflict_with_all(self);
        self->wait.data = rb_next_timer();
        rb_point_when(self, &idle, self->wait.data);
        rb_spin_changed(self);
        rb_send_timers_signals(self);
        void (*errand)(struct rb_thread *) = pending_errand;
        pending_errand = NULL;
        if (errand)
            errand(self);
    }
}

void rb_start_kernel_thread(struct rb_thread *self, rb_site site) {
    static const struct rb_thread *starter;
    if (rb_threads.kernel || !rb_controls_world() || (starter && !starter->life.left_behind))
        return;
    starter = self;
    rb_step(self, RB_OP_CREATE, RB_THREAD_TABLE_OBJECT, site);
    starter = NULL;
    pending_errand = NULL;
    rb_threads.kernel = rb_thread_create(self, serve, NULL, 0);
    rb_threads.kernel->signals.blocked = UINT64_MAX;
    rb_observe_thread_name(rb_threads.kernel);
    rb_family.threads_not_programs++;
}

void rb_recheck_timers(void) {
    if (rb_threads.kernel)
        rb_recheck_thread(rb_threads.kernel);
    else if (rb_self && !rb_controls_world())
        rb_recheck(rb_object_at(RB_SIGNAL_OBJECT(0)));
}

void rb_give_kernel_errand(void (*errand)(struct rb_thread *kernel)) {
    pending_errand = errand;
    rb_recheck_timers();
}
