/* How racebench takes over a process: set up before any constructor, and in charge from the
 * executable's own constructors on. */
#include "scheduler/arch/context.h"
#include "scheduler/arch/sync_layout.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/core/clock.h"
#include "scheduler/decide/coverage.h"
#include "scheduler/decide/handover.h"
#include "scheduler/decide/record.h"
#include "scheduler/intercept/children/children.h"
#include "scheduler/intercept/files/files.h"
#include "scheduler/intercept/kernel/rule.h"
#include "scheduler/intercept/process/cleanup.h"
#include "scheduler/intercept/process/life.h"
#include "scheduler/intercept/sockets/sockets.h"
#include "scheduler/intercept/sync/named_semaphore.h"
#include "scheduler/report/output.h"
#include "scheduler/report/stack.h"
#include "scheduler/worker/opening.h"
#include "scheduler/worker/restore.h"
#include "scheduler/worker/schedule.h"
#include "scheduler/worker/signals.h"
#include "scheduler/worker/unlearn.h"
#include "scheduler/worker/work.h"

#include <stdlib.h>
#include <sys/prctl.h>

typedef int main_function(int argc, char **argv, char **environment);

/* Defined by the linker if the program has an rb_snapshot. */
extern const char snapshot_marker[] __asm__("__start_rb_snapshot_marker") __attribute__((weak));

/* racebench/internal/criterion_inside.h defines it. Returns NULL for the program's own. */
extern main_function *rb_main_in_place(int argc, char **argv)
    __attribute__((weak, visibility("default")));

static struct {
    main_function *main;
    int argc;
    char **argv;
    void (*init)(void);
    void *stack_end;
} program;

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

static const struct rb_carrier *choose_carrier(void) {
    if (rb_config.carrier == RB_CARRIER_FIBER && !rb_fibers_work())
        rb_refuse("the fiber carrier needs Linux 5.9 and a CPU with FSGSBASE; use --carrier baton");
    bool fibers = rb_config.carrier != RB_CARRIER_BATON && rb_fibers_work();
    return fibers ? &rb_fiber_carrier : &rb_baton_carrier;
}

static void take_control(void) {
    rb_check_sync_layouts();
    rb_threads_init(rb_detector_carrier() ?: choose_carrier());
    rb_runnable_init();
    rb_clock_init();
    rb_record_init();
    rb_family_init();
    rb_files_init();
    rb_socket_names_init();
    rb_named_semaphores_init();
    rb_detector_init();
    rb_process.mode = RB_MODE_LOADING;
}

/* Returns false if neither the command nor one of its schedules has started this program. */
static bool connect_to_command(char **environment) {
    static const char running[] = "RACEBENCH_RUNNING=1";
    const char *joins = swap_variable(environment, RB_JOIN_VARIABLE, running);
    const char *requests = swap_variable(environment, RB_REQUESTS_VARIABLE, running);
    const char *replies = swap_variable(environment, RB_REPLIES_VARIABLE, running);
    if (joins) {
        char *address;
        rb_own_member = (uint32_t)strtoul(joins, &address, 10);
        rb_channel_join(address + 1);
    } else if (requests && replies) {
        rb_syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
        rb_channel_open(requests, replies, &rb_hello);
        rb_input_init();
    }
    return joins || (requests && replies);
}

static void set_up(int argc RB_UNUSED, char **argv RB_UNUSED, char **environment) {
    rb_real_resolve_all();
    if (!connect_to_command(environment))
        return;
    rb_process = (struct rb_process){RB_MODE_NATIVE, .after_snapshot = rb_own_member,
                                     .supervisor = rb_syscall(SYS_getpid)};
    rb_slots_init();
    rb_arena_init();
    rb_block_memory_init();
    rb_coverage_init();
    rb_findings_init();
    if (strcmp(rb_config.strategy, "threads") != 0)
        take_control();
    if (rb_own_member) {
        rb_announce_start();
        rb_arrive();
    } else {
        rb_output_init();
    }
    rb_modules_scan();
    if (rb_is_controlled())
        rb_patch_c_library();
    rb_signals_init();
}

static void (*const set_up_first)(int, char **, char **)
    __attribute__((used, section(".preinit_array"))) = set_up;

static void *call_main(void *environment) {
    rb_self->life.outermost_frame = rb_stack_pointer();
    int status = program.main(program.argc, program.argv, environment);
    if (!rb_is_scheduling())
        exit(status); /* This is a child process. */
    rb_exit_program(status, rb_self->next.entry);
}

static int run_main(int argc RB_UNUSED, char **argv RB_UNUSED, char **environment) {
    rb_self->life.routine = call_main;
    rb_self->life.argument = environment;
    rb_thread_run(rb_self);
}

/* exit, where the C library calls it itself, as in err(), and in a native schedule. */
static void on_library_exit(int status, void *unused RB_UNUSED) {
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

static void join_schedule(struct rb_thread *self) {
    rb_take_heritage(self);
    rb_schedule_begin_child();
    if (rb_me->heritage.is_spawned)
        rb_start_child(self, self->next.entry);
    else
        rb_end_absence();
}

/* The C library runs the executable's constructors, and then main. */
static void run_program(void) {
    struct rb_thread *self = rb_now.thread;
    self->next.entry = rb_site_at((uintptr_t)program.main);
    rb_restore_key_values();
    rb_show(self);
    if (rb_own_member) {
        join_schedule(self);
    } else {
        rb_prologue_begin();
        if (!snapshot_marker)
            rb_take_snapshot();
    }
    rb_start_deferred_threads(self);
    start_really(run_main, NULL);
}

RB_EXPORT int start_main(main_function *main, int argc, char **argv, void (*init)(void),
                         void (*fini)(void) RB_UNUSED, void (*loader_fini)(void), void *stack_end) {
    if (rb_main_in_place)
        main = rb_main_in_place(argc, argv) ?: main;
    program.main = main;
    program.argc = argc;
    program.argv = argv;
    program.init = init;
    program.stack_end = stack_end;
    if (rb_is_connected()) {
        rb_work_init();
        rb_unlearn_init();
        rb_stacks_init();
        rb_opening_init(!snapshot_marker);
        RB_REAL(on_exit)(on_library_exit, NULL);
        if (rb_is_controlled()) {
            rb_save_key_values();
            rb_process.mode = RB_MODE_SCHEDULING;
            rb_run_main_thread(run_program);
        }
        if (!snapshot_marker)
            rb_take_snapshot();
    }
    return start_really(main, loader_fini);
}
