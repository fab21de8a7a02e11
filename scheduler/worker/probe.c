#include "scheduler/arch/registers.h"
#include "scheduler/arch/thread_layout.h"
#include "scheduler/base/addresses.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/base/system.h"
#include "scheduler/core/now.h"
#include "scheduler/worker/hang.h"
#include "scheduler/worker/proc.h"

#include <errno.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum {
    /* A step costs some microseconds, so a probe that proves nothing costs about 20 ms. */
    MAX_STEPS = 4096,
    MAX_PAGES = 64,
    VDSO_SIZE = 2 * RB_PAGE
};

static struct probe {
    bool is_copy;
    uint32_t steps;
    uint32_t page_count;
    struct rb_registers registers;
    uintptr_t pages[MAX_PAGES];
    char copies[MAX_PAGES][RB_PAGE];
} * probe;

void rb_probe_init(void) {
    probe = rb_reserve_kept(sizeof *probe);
}

static __attribute__((noreturn)) void conclude(enum rb_probe_result result) {
    rb_exit_process(result);
}

static void keep_page(uintptr_t address) {
    uintptr_t page = rb_round_down(address, RB_PAGE);
    if (probe->page_count == MAX_PAGES)
        conclude(RB_PROBE_UNPROVED);
    probe->pages[probe->page_count] = page;
    /* If the page cannot be read this faults, and finds the page already kept. */
    memcpy(probe->copies[probe->page_count++], (void *)page, RB_PAGE);
    if (rb_syscall(SYS_mprotect, page, RB_PAGE, PROT_READ | PROT_WRITE) < 0)
        conclude(RB_PROBE_UNPROVED);
}

static bool is_kept(uintptr_t address) {
    for (uint32_t i = 0; i < probe->page_count; i++)
        if (probe->pages[i] == rb_round_down(address, RB_PAGE))
            return true;
    return false;
}

static void protect_span(uintptr_t start, uintptr_t end, int protection) {
    if (start < end && rb_syscall(SYS_mprotect, start, end - start, protection) < 0)
        conclude(RB_PROBE_UNPROVED);
}

static struct rb_extent control_block(void) {
    return rb_pages_that_kernel_writes(rb_now.thread->carrier.kernel_id
                                           ? rb_now.thread->carrier.handle
                                           : rb_first_thread_handle());
}

/* Another process may change shared memory, so a loop that touches any proves nothing. Nor may the
 * copy write it: the thread may only be computing, and go on to record decisions. */
static void protect(const struct rb_mapping *mapping) {
    struct rb_extent memory = mapping->memory, spared = control_block();
    bool is_ours = memory.start - RB_RESERVED_BASE < RB_RESERVED_SIZE;
    if (!mapping->shared && (is_ours || !(mapping->protection & PROT_WRITE)))
        return;
    int protection = mapping->shared ? PROT_NONE : mapping->protection & ~PROT_WRITE;
    protect_span(memory.start, RB_MIN(memory.end, spared.start), protection);
    protect_span(RB_MAX(memory.start, spared.end), memory.end, protection);
}

static void prepare_step(ucontext_t *context) {
    if (rb_is_at_system_call(context, SYS_sched_yield))
        rb_skip_system_call(context);
    /* The vDSO reads a clock that the kernel keeps in memory. */
    uintptr_t address = rb_interrupted_address(context);
    if (probe->steps++ == MAX_STEPS || !rb_single_step(context) ||
        address - getauxval(AT_SYSINFO_EHDR) < VDSO_SIZE)
        conclude(RB_PROBE_UNPROVED);
    rb_note_instruction(address);
}

static bool has_same_memory(void) {
    for (uint32_t i = 0; i < probe->page_count; i++)
        if (memcmp(probe->copies[i], (void *)probe->pages[i], RB_PAGE) != 0)
            return false;
    return true;
}

bool rb_probe_takes(int signal, uintptr_t address, ucontext_t *context) {
    if (!probe->is_copy)
        return false;
    if (signal == SIGSEGV && !is_kept(address)) {
        keep_page(address);
    } else if (signal != SIGTRAP) {
        conclude(RB_PROBE_UNPROVED);
    } else if (probe->steps == 1) {
        /* The state to return to is taken here, since single-stepping itself changes some. */
        rb_save_registers(&probe->registers, context);
        for (uint32_t i = 0; i < probe->page_count; i++)
            memcpy(probe->copies[i], (void *)probe->pages[i], RB_PAGE);
        prepare_step(context);
    } else if (rb_has_registers(context, &probe->registers) && has_same_memory()) {
        conclude(RB_PROBE_ENDLESS);
    } else {
        prepare_step(context);
    }
    return true;
}

enum rb_probe_result rb_probe(ucontext_t *context) {
    /* With no signal at its end, the program's own wait does not see this child. */
    long copy = rb_syscall(SYS_clone, 0);
    if (copy == 0) {
        probe->is_copy = true;
        rb_syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
        struct rb_extent spared = control_block();
        for (uintptr_t page = spared.start; page < spared.end; page += RB_PAGE)
            keep_page(page);
        if (!rb_visit_mappings(protect))
            conclude(RB_PROBE_UNPROVED);
        prepare_step(context);
        return RB_PROBE_STEPPING;
    }
    int status = -1;
    while (copy > 0 && rb_syscall(SYS_wait4, copy, &status, __WCLONE) == -EINTR)
        continue;
    return status == W_EXITCODE(RB_PROBE_ENDLESS, 0) ? RB_PROBE_ENDLESS : RB_PROBE_UNPROVED;
}
