#include "scheduler/core/family.h"

#include "scheduler/base/channel.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/base/system.h"
#include "scheduler/core/clock.h"
#include "scheduler/core/now.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>

enum { MAX_TRAVELLING = 256 * 1024, PATIENCE_NS = 200000000 };

RB_TRAVELS struct rb_family rb_family;
struct rb_member *rb_members;
uint32_t rb_own_member;

static struct common {
    struct rb_member members[RB_MAX_PROCESSES];
    uint16_t member_of_thread[RB_MAX_THREADS];
    uint32_t holder; /* of the turn */
    /* These travel too, though they lie beside what does not. */
    uint32_t events, checksum;
    uint64_t skipped, stall_left;
    size_t travelling_size;
    char travelling[MAX_TRAVELLING];
} * common;

void rb_family_init(void) {
    common = rb_reserve_shared(sizeof *common);
    rb_members = common->members;
}

uint32_t rb_add_member(void) {
    rb_need_search();
    if (rb_family.count == RB_MAX_PROCESSES || rb_thread_ids == RB_MAX_THREADS)
        rb_refuse("the program starts more than the limit of %d processes in one schedule",
                  RB_MAX_PROCESSES);
    if (rb_family.count == 0) {
        rb_members[rb_family.count++] = (struct rb_member){
            .parent = RB_NONE, .real_id = (pid_t)rb_syscall(SYS_getpid), .has_turn = 1};
        memset(common->member_of_thread, 0, rb_thread_ids * sizeof(uint16_t));
        common->holder = 0;
    }
    rb_members[rb_family.count] = (struct rb_member){
        .parent = rb_own_member, .status = SIGABRT, .heritage.thread = rb_thread_ids};
    common->member_of_thread[rb_thread_ids++] = (uint16_t)rb_family.count;
    rb_family.threads_not_programs++;
    return rb_family.count++;
}

void rb_note_own_thread(const struct rb_thread *thread) {
    if (rb_family.count)
        common->member_of_thread[thread->life.id] = (uint16_t)rb_own_member;
}

uint32_t rb_member_of_thread(uint32_t id) {
    if (!rb_family.count || id >= rb_thread_ids)
        return RB_NONE;
    uint32_t member = common->member_of_thread[id];
    return rb_members[member].state == RB_MEMBER_CONTROLLED ? member : RB_NONE;
}

bool rb_has_child(enum rb_member_state state) {
    for (const struct rb_member *member = rb_members; member < rb_members + rb_family.count;
         member++)
        if (member->parent == rb_own_member && member->state == state)
            return true;
    return false;
}

static void set_and_wake(atomic_uint *word, unsigned value) {
    *word = value;
    rb_syscall(SYS_futex, word, FUTEX_WAKE, 1);
}

void rb_pass_turn(uint32_t member) {
    common->events = rb_now.events;
    common->checksum = rb_now.checksum;
    common->skipped = rb_clock.skipped;
    common->stall_left = rb_clock.stall_left;
    common->travelling_size = (size_t)(rb_travellers_end - rb_travellers);
    memcpy(common->travelling, rb_travellers, common->travelling_size);
    common->holder = member;
    rb_me->has_turn = 0;
    set_and_wake(&rb_members[member].has_turn, 1);
}

/* The state follows the name, which may have any character in it. */
static bool is_dead(pid_t id) {
    char path[32], line[128] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", id);
    long fd = rb_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY);
    rb_syscall(SYS_read, fd, line, sizeof line - 1);
    rb_syscall(SYS_close, fd);
    const char *name_end = strrchr(line, ')');
    return id && (fd == -ENOENT || (name_end && name_end[2] == 'Z'));
}

/* Returns false if the word stays at `value` for a while. */
static bool changes_from(atomic_uint *word, unsigned value) {
    while (*word == value)
        if (rb_syscall(SYS_futex, word, FUTEX_WAIT, value,
                       &(struct timespec){.tv_nsec = PATIENCE_NS}) == -ETIMEDOUT)
            return false;
    return true;
}

void rb_await_turn(void) {
    pid_t first = rb_members[0].real_id;
    while (!changes_from(&rb_me->has_turn, 0)) {
        uint32_t holder = common->holder;
        if (rb_refused() || (rb_own_member && is_dead(first)))
            rb_exit_process(1);
        if (!rb_own_member && is_dead(rb_members[holder].real_id) && holder == common->holder)
            rb_refuse("a child process ended where racebench could not follow: it was killed from "
                      "outside, left by a raw system call, or could not load its program");
    }
    if (common->travelling_size != (size_t)(rb_travellers_end - rb_travellers))
        rb_refuse("a child executes a program that another version of racebench linked; link both "
                  "with one");
    memcpy(rb_travellers, common->travelling, common->travelling_size);
    rb_now.events = common->events;
    rb_now.checksum = common->checksum;
    rb_clock.skipped = common->skipped;
    rb_clock.stall_left = common->stall_left;
}

void rb_await_start(struct rb_member *child) {
    while (!changes_from(&child->is_starting, 1)) {
        if (is_dead(child->real_id)) {
            child->state = RB_MEMBER_OUTSIDE;
            return;
        }
    }
}

void rb_announce_start(void) {
    set_and_wake(&rb_me->is_starting, 0);
}

void rb_mail(uint32_t member, const siginfo_t *signal) {
    struct rb_member *receiver = &rb_members[member];
    for (uint32_t i = 0; signal->si_signo < SIGRTMIN && i < receiver->letter_count; i++)
        if (receiver->letters[i].si_signo == signal->si_signo)
            return;
    if (receiver->letter_count == RB_MAX_LETTERS)
        rb_refuse("a process is sent more than the limit of %d signals before it runs again",
                  RB_MAX_LETTERS);
    receiver->letters[receiver->letter_count++] = *signal;
}

void rb_end_member(void) {
    rb_me->state = RB_MEMBER_ENDED;
    for (uint32_t i = 1; i < rb_family.count; i++)
        if (rb_members[i].parent == rb_own_member && rb_members[i].parent_death_signal)
            rb_mail(i, &(siginfo_t){.si_signo = rb_members[i].parent_death_signal});
}

void rb_dismiss_family(void) {
    for (uint32_t i = 1; i < rb_family.count; i++)
        if (rb_members[i].state <= RB_MEMBER_OUTSIDE && rb_members[i].real_id)
            rb_syscall(SYS_kill, rb_members[i].real_id, SIGKILL);
}

pid_t rb_real_id_with_turn(void) {
    return rb_family.count && !rb_me->has_turn ? rb_members[common->holder].real_id : 0;
}

pid_t rb_real_id_with_turn_in(pid_t first) {
    bool is_elsewhere = rb_members[0].real_id == first && !rb_members[0].has_turn;
    return is_elsewhere ? rb_members[common->holder].real_id : first;
}
