#include "scheduler/detect/probe.h"

#include "scheduler/carrier/slot.h"
#include "scheduler/core/layout.h"
#include "scheduler/core/step.h"
#include "scheduler/core/system.h"
#include "scheduler/detect/pause.h"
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
    VDSO_SIZE = 2 * RB_PAGE,
    TRAP_FLAG = 0x100,
    ARITHMETIC_FLAGS = 0xcd5,
    /* The kernel's note of how much vector state follows lies here in what FXSAVE writes. */
    STATE_NOTE = 464,
    MAX_STATE = 16 * 1024
};

static struct probe {
    bool is_copy;
    uint32_t steps;
    uint32_t page_count;
    gregset_t registers;
    char vectors[MAX_STATE];
    uintptr_t pages[MAX_PAGES];
    char copies[MAX_PAGES][RB_PAGE];
} * probe;

void rb_probe_init(void) {
    probe = rb_reserve(sizeof *probe, false);
}

static __attribute__((noreturn)) void conclude(enum rb_probe_result result) {
    rb_exit_process(result);
}

static size_t vector_size(const ucontext_t *context) {
    const struct _fpx_sw_bytes *note = (void *)((char *)context->uc_mcontext.fpregs + STATE_NOTE);
    return note->magic1 == FP_XSTATE_MAGIC1 ? RB_MIN(note->xstate_size, MAX_STATE) : STATE_NOTE;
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
    return rb_pages_that_kernel_writes(rb_now.thread->seat.kernel_id
                                           ? rb_slot_handle(rb_now.thread->seat.slot)
                                           : rb_first_thread_handle());
}

/* Another process may change shared memory, so a loop that touches any proves nothing. Nor may the
 * copy write it: the thread may only have been kept off the CPU, and go on to record decisions. */
static void protect(const struct rb_mapping *mapping) {
    struct rb_extent memory = mapping->memory, spared = control_block();
    bool is_ours = memory.start - RB_RESERVED_BASE < RB_RESERVED_SIZE;
    if (!mapping->shared && (is_ours || !(mapping->protection & PROT_WRITE)))
        return;
    int protection = mapping->shared ? PROT_NONE : mapping->protection & ~PROT_WRITE;
    protect_span(memory.start, RB_MIN(memory.end, spared.start), protection);
    protect_span(RB_MAX(memory.start, spared.end), memory.end, protection);
}

/* Whether the instruction is a system call, or reads the time, the CPU's number or randomness. */
static bool takes_input(const uint8_t *code) {
    while (*code == 0x66 || *code == 0xf3 || (*code & 0xf0) == 0x40)
        code++;
    if (code[0] != 0x0f)
        return code[0] == 0xcd;
    return code[1] == 0x05 || code[1] == 0x31 || code[1] == 0x01 || code[1] == 0xa2 ||
           (code[1] == 0xc7 && code[2] >= 0xf0);
}

static void prepare_step(ucontext_t *context) {
    greg_t *registers = context->uc_mcontext.gregs;
    const uint8_t *code = (const uint8_t *)registers[REG_RIP];
    if (code[0] == 0x0f && code[1] == 0x05 && registers[REG_RAX] == SYS_sched_yield) {
        registers[REG_RAX] = 0;
        registers[REG_RIP] += 2;
        code += 2;
    }
    /* The vDSO reads a clock that the kernel keeps in memory. */
    if (probe->steps++ == MAX_STEPS || takes_input(code) ||
        (uintptr_t)code - getauxval(AT_SYSINFO_EHDR) < VDSO_SIZE)
        conclude(RB_PROBE_UNPROVED);
    rb_note_instruction((uintptr_t)code);
    registers[REG_EFL] |= TRAP_FLAG;
}

/* The general registers come first, up to the instruction pointer. */
static bool has_same_registers(const ucontext_t *context) {
    const greg_t *now = context->uc_mcontext.gregs;
    return memcmp(now, probe->registers, (REG_RIP + 1) * sizeof *now) == 0 &&
           ((now[REG_EFL] ^ probe->registers[REG_EFL]) & ARITHMETIC_FLAGS) == 0 &&
           memcmp(context->uc_mcontext.fpregs, probe->vectors, vector_size(context)) == 0;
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
        memcpy(probe->registers, context->uc_mcontext.gregs, sizeof probe->registers);
        memcpy(probe->vectors, context->uc_mcontext.fpregs, vector_size(context));
        for (uint32_t i = 0; i < probe->page_count; i++)
            memcpy(probe->copies[i], (void *)probe->pages[i], RB_PAGE);
        prepare_step(context);
    } else if (has_same_registers(context) && has_same_memory()) {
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
