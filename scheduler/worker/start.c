#include "scheduler/worker/start.h"

#include "scheduler/arch/sync_layout.h"
#include "scheduler/carrier/slot.h"
#include "scheduler/core/arena.h"
#include "scheduler/core/cleanup.h"
#include "scheduler/core/clock.h"
#include "scheduler/core/coverage.h"
#include "scheduler/core/record.h"
#include "scheduler/core/runnable.h"
#include "scheduler/detect/heap.h"
#include "scheduler/detect/shadow.h"
#include "scheduler/intercept/intercept.h"
#include "scheduler/report/finding.h"
#include "scheduler/report/output.h"
#include "scheduler/report/stack.h"
#include "scheduler/tsan/tsan.h"
#include "scheduler/worker/schedule.h"
#include "scheduler/worker/signals.h"
#include "scheduler/worker/work.h"

#include <stdlib.h>
#include <sys/prctl.h>

enum { MAX_DEFERRED = 256 };

typedef int main_function(int argc, char **argv, char **environment);

static const struct rb_hello hello
    __attribute__((used, retain, section(RB_MARKER_SECTION))) = {RB_PROTOCOL_VERSION, RB_TSAN};

/* Defined by the linker if the program has an rb_snapshot. */
extern const char snapshot_marker[] __asm__("__start_rb_snapshot_marker") __attribute__((weak));

bool rb_controlled;
static long supervisor;
const struct rb_carrier *rb_carrier;

static struct {
    main_function *main;
    int argc;
    char **argv;
    void (*init)(void);
    void *stack_end;
} program;

static struct deferred {
    void *(*routine)(void *);
    void *argument;
    size_t stack_size;
    bool detached;
    rb_site site;
} deferred[MAX_DEFERRED];
static uint32_t deferred_count;

/* Gives the variable's place in the environment to `setting`, and returns its value. That hides
 * racebench from the program's children, and needs no allocation. */
static const char *swap_variable(char **environment, const char *name, const char *setting) {
    const char *value = NULL;
    for (size_t length = strlen(name); *environment; environment++) {
        if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=') {
            value = *environment + length + 1;
            *environment = (char *)setting;
        }
    }
    return value;
}

static void take_control(char **environment) {
    rb_check_sync_layouts();
    rb_controlled = true;
    /* libgomp makes its futex calls in line, where they cannot be scheduled. */
    swap_variable(environment, "OMP_THREAD_LIMIT", "OMP_THREAD_LIMIT=1");
    swap_variable(environment, "RACEBENCH", "OMP_THREAD_LIMIT=1");
    if (rb_config.carrier == RB_CARRIER_FIBER && RB_TSAN)
        rb_refuse("ThreadSanitizer needs real threads; leave out --carrier fiber");
    if (rb_config.carrier == RB_CARRIER_FIBER && !rb_fibers_work())
        rb_refuse("the fiber carrier needs Linux 5.9 and a CPU with FSGSBASE; use --carrier baton");
    bool fibers = rb_config.carrier != RB_CARRIER_BATON && rb_fibers_work();
    rb_carrier = RB_TSAN ? &rb_tsan_carrier : fibers ? &rb_fiber_carrier : &rb_baton_carrier;
    rb_threads_init();
    rb_runnable_init();
    rb_clock_init();
    rb_record_init();
    rb_shadow_init();
    rb_heap_init();
}

static void set_up(int argc, char **argv, char **environment) {
    (void)argc, (void)argv;
    rb_real_resolve_all();
    const char *requests = swap_variable(environment, RB_REQUESTS_VARIABLE, "RACEBENCH=1");
    const char *replies = swap_variable(environment, RB_REPLIES_VARIABLE, "RACEBENCH_RUNNING=1");
    if (!requests || !replies)
        return;
    rb_syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
    rb_channel_open(requests, replies, &hello);
    supervisor = rb_syscall(SYS_getpid);
    rb_slots_init();
    rb_arena_init();
    rb_lore_init();
    rb_coverage_init();
    rb_findings_init();
    rb_modules_scan();
    rb_output_init();
    rb_signals_init();
    if (strcmp(rb_config.strategy, "threads") != 0)
        take_control(environment);
}

static void (*const set_up_first)(int, char **, char **)
    __attribute__((used, section(".preinit_array"))) = set_up;

bool rb_in_schedule_process(void) {
    return rb_self || (rb_connected() &&
                       (rb_syscall(rb_after_snapshot() ? SYS_getppid : SYS_getpid) == supervisor ||
                        rb_syscall(SYS_getpid) == supervisor));
}

void rb_defer_thread(pthread_t *handle, void *(*routine)(void *), void *argument, size_t stack_size,
                     bool detached, rb_site site) {
    if (deferred_count == MAX_DEFERRED)
        rb_refuse("constructors of libraries start more than the limit of %d threads",
                  MAX_DEFERRED);
    deferred[deferred_count++] = (struct deferred){routine, argument, stack_size, detached, site};
    *handle = rb_slot_handle(deferred_count);
}

static void start_deferred_threads(struct rb_thread *self) {
    for (const struct deferred *next = deferred; next < deferred + deferred_count; next++) {
        rb_step(self, RB_OP_CREATE, RB_THREAD_TABLE_OBJECT, next->site);
        rb_thread_create(self, next->routine, next->argument, next->stack_size)->detached =
            next->detached;
    }
}

static void *call_main(void *environment) {
    rb_self->outermost_frame = rb_stack_pointer();
    int status = program.main(program.argc, program.argv, environment);
    if (!rb_now.thread)
        exit(status); /* This is a child process. */
    rb_exit_program(status, rb_self->next.entry);
}

static int run_main(int argc, char **argv, char **environment) {
    (void)argc, (void)argv;
    rb_self->routine = call_main;
    rb_self->argument = environment;
    rb_thread_run(rb_self);
}

/* exit, where the C library calls it itself, as in err(), and in a native schedule. */
static void on_library_exit(int status, void *unused) {
    (void)unused;
    if (!rb_in_schedule_process())
        return;
    rb_site site = rb_site_at((uintptr_t)program.main);
    if (rb_self)
        rb_exit_program(status, site);
    rb_end_program(status, site);
}

int start_main(main_function *main, int argc, char **argv, void (*init)(void), void (*fini)(void),
               void (*loader_fini)(void), void *stack_end) __asm__("__libc_start_main");

static int start_really(main_function *main, void (*loader_fini)(void)) {
    return RB_REAL_AS("__libc_start_main", start_main)(
        main, program.argc, program.argv, program.init, NULL, loader_fini, program.stack_end);
}

/* The C library runs the executable's constructors, and then main. */
static void run_program(void) {
    struct rb_thread *self = rb_hide();
    self->next.entry = rb_site_at((uintptr_t)program.main);
    rb_restore_key_values();
    rb_self = self;
    rb_prologue_begin();
    if (!snapshot_marker)
        rb_take_snapshot();
    start_deferred_threads(self);
    start_really(run_main, NULL);
}

RB_EXPORT int start_main(main_function *main, int argc, char **argv, void (*init)(void),
                         void (*fini)(void), void (*loader_fini)(void), void *stack_end) {
    (void)fini;
    program.main = main;
    program.argc = argc;
    program.argv = argv;
    program.init = init;
    program.stack_end = stack_end;
    if (rb_connected()) {
        rb_work_init();
        rb_stacks_init();
        RB_REAL(on_exit)(on_library_exit, NULL);
        if (rb_controlled) {
            rb_save_key_values();
            rb_run_main_thread(run_program);
        }
        if (!snapshot_marker)
            rb_take_snapshot();
    }
    return start_really(main, loader_fini);
}
