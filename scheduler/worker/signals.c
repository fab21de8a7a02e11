#include "scheduler/worker/signals.h"

#include "scheduler/arch/registers.h"
#include "scheduler/arch/world_watch.h"
#include "scheduler/base/addresses.h"
#include "scheduler/intercept/process/signal.h"
#include "scheduler/report/stack.h"
#include "scheduler/worker/hang.h"
#include "scheduler/worker/restore.h"
#include "scheduler/worker/work.h"

static struct rb_fault_note describe(const siginfo_t *info, ucontext_t *context) {
    int signal = info->si_signo;
    uintptr_t address = (uintptr_t)info->si_addr, stack = rb_interrupted_stack(context);
    bool is_access = (signal == SIGSEGV || signal == SIGBUS) && info->si_code > 0;
    /* A call through a bad pointer is the caller's fault. */
    if (is_access && address == rb_interrupted_address(context) && !rb_has_handler(signal))
        rb_undo_call(context);
    struct rb_fault_note fault = {signal, rb_interrupted_site(rb_interrupted_address(context)),
                                  rb_calls.context, "crashes", ""};
    const char *name = sigabbrev_np(signal);
    if (!is_access) {
        snprintf(fault.message, sizeof fault.message, "SIG%s (%s)", name, sigdescr_np(signal));
    } else if (address - (stack - RB_MIB) < 2 * RB_MIB) {
        fault.role = "overflows its stack";
        snprintf(fault.message, sizeof fault.message, "SIG%s: a stack overflow", name);
    } else if (address < RB_MAPPINGS_END && info->si_code != SI_KERNEL) {
        snprintf(fault.message, sizeof fault.message, "SIG%s at address %#lx", name, address);
    } else {
        snprintf(fault.message, sizeof fault.message, "SIG%s at a wild address", name);
    }
    return fault;
}

static void run_programs_handler(int signal RB_UNUSED, siginfo_t *info, void *context) {
    struct rb_fault_note fault = describe(info, context);
    rb_run_fault_handler(&fault, info, context);
}

/* A handler that mends nothing brings its thread back to the same fault for ever. */
static bool is_mended_in_vain(const siginfo_t *info, const ucontext_t *context) {
    enum { MOST_IN_A_ROW = 1000 };
    static _Thread_local struct {
        uint64_t place;
        uint32_t count;
    } last;
    uint64_t place =
        rb_hash_bytes((uintptr_t)info->si_addr, context->uc_mcontext.gregs, sizeof(gregset_t));
    last.count = place == last.place ? last.count + 1 : 0;
    last.place = place;
    return last.count > MOST_IN_A_ROW;
}

/* Other threads may run inside it, so it cannot stay on the stack that all fibers share. */
static void offer_to_program(siginfo_t *info, ucontext_t *context) {
    int signal = info->si_signo;
    if (!rb_is_scheduling() || !rb_controls_world() || !rb_has_handler(signal) ||
        rb_now.thread->signals.blocked & rb_signal_bit(signal) || is_mended_in_vain(info, context))
        return;
    const stack_t *other = rb_alternate_stack();
    uintptr_t stack = rb_interrupted_stack(context), bottom = (uintptr_t)other->ss_sp;
    bool changes_stack = rb_signal_action(signal)->sa_flags & SA_ONSTACK &&
                         !(other->ss_flags & SS_DISABLE) && stack - bottom > other->ss_size;
    bool has_overflowed =
        signal == SIGSEGV && rb_slot_at(stack) != RB_NONE &&
        stack <
            rb_slot_memory(rb_now.thread->carrier.slot, rb_now.thread->carrier.stack_size).start +
                16 * RB_PAGE;
    if (changes_stack || !has_overflowed)
        rb_move_handler(run_programs_handler, info, context,
                        changes_stack ? bottom + other->ss_size : 0);
}

static void on_fault(int signal, siginfo_t *info, void *context) {
    if (signal == SIGSYS && rb_unwatch_world()) {
        rb_repeat_system_call(context);
        return;
    }
    if (signal == SIGSYS && rb_process.restores) {
        rb_guard_system_call(info->si_syscall, context);
        return;
    }
    uintptr_t address = (uintptr_t)info->si_addr;
    if (rb_probe_takes(signal, address, context))
        return;
    if (signal == SIGSEGV && rb_process.restores && rb_dirty_fault(address))
        return;
    if (signal == SIGSEGV && rb_unwatch_world())
        return;
    if (rb_is_ending() && rb_is_controlled()) {
        /* Reporting has crashed, as when it unwinds a smashed stack: the supervisor reports. */
        rb_install_handler(signal, NULL, 0);
        rb_syscall(SYS_kill, rb_syscall(SYS_getpid), signal);
    }
    offer_to_program(info, context);
    rb_claim_ending();
    struct rb_fault_note fault = describe(info, context);
    rb_prepare_to_die(signal);
    rb_crash(&fault);
}

static void pass_to_thread(int kernel_id, siginfo_t *info) {
    rb_syscall(SYS_rt_tgsigqueueinfo, rb_syscall(SYS_getpid), kernel_id, RB_QUESTION_SIGNAL, info);
}

/* The kernel's id of the running thread, unless that is the caller. */
static int other_running_thread(void) {
    int running = rb_now.thread ? rb_now.thread->carrier.kernel_id : 0;
    return running && running != rb_syscall(SYS_gettid) ? running : 0;
}

static void on_time_up(siginfo_t *info, const ucontext_t *context, bool has_worked) {
    int other = other_running_thread();
    if (rb_real_id_with_turn())
        rb_syscall(SYS_rt_sigqueueinfo, rb_real_id_with_turn(), RB_QUESTION_SIGNAL, info);
    else if (other)
        pass_to_thread(other, info);
    else
        rb_report_timeout(context, has_worked);
}

/* A signal that is passed on may find its thread in a system call. So a child is not asked, and
 * another thread only while it makes no events. */
static void on_hang_check(siginfo_t *info, ucontext_t *context, unsigned phase) {
    if (rb_real_id_with_turn())
        return;
    int other = other_running_thread();
    if (!other)
        rb_check_for_hang(info, context, phase);
    else if (rb_stands_still(phase))
        pass_to_thread(other, info);
}

static void on_question(int signal RB_UNUSED, siginfo_t *info, void *context) {
    uint64_t question = (uintptr_t)info->si_value.sival_ptr;
    unsigned phase = rb_work->phase;
    bool is_timer = info->si_code == SI_TIMER;
    if ((is_timer ? phase % 2 == 0 : (unsigned)question != phase) || rb_is_ending() ||
        rb_channel_busy())
        return;
    if (is_timer || question >> 32 == RB_DOES_IT_HANG)
        on_hang_check(info, context, phase);
    else
        on_time_up(info, context, question >> 32 == RB_WORK_IS_UP);
}

void rb_ask_schedule(pid_t process, unsigned phase, enum rb_question question) {
    siginfo_t info = {.si_signo = RB_QUESTION_SIGNAL, .si_code = SI_QUEUE};
    info.si_value.sival_ptr = (void *)((uintptr_t)question << 32 | phase);
    rb_syscall(SYS_rt_sigqueueinfo, process, RB_QUESTION_SIGNAL, &info);
}

/* The write's own handler raises it for the program. Ignoring it would be inherited by an exec. */
static void on_broken_pipe(int signal RB_UNUSED, siginfo_t *info RB_UNUSED,
                           void *context RB_UNUSED) {}

/* A handler may end the schedule and never return, so it must leave the signal mask as it is. */
static void handle(int signal, rb_signal_handler *handler) {
    rb_install_handler(signal, handler, SA_SIGINFO | SA_NODEFER | SA_RESTART | SA_ONSTACK);
    uint64_t bit = rb_signal_bit(signal);
    rb_syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &bit, NULL, sizeof bit);
}

void rb_signals_init(void) {
    rb_use_signal_stack(RB_NONE);
    for (int signal = 1; signal < NSIG; signal++)
        if (rb_owns_signal(signal))
            handle(signal, signal == RB_QUESTION_SIGNAL ? on_question : on_fault);
    if (rb_is_controlled())
        handle(SIGPIPE, on_broken_pipe);
    rb_hang_init();
}
