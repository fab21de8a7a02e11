#include "tests/scheduler/strategy/simulator.h"

#include "scheduler/protocol.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

enum { CELL_SIZE = 32, SHARED_BASE = 0x1000, PRIVATE_BASE = 0x10000, ARENA_SIZE = 64 << 20 };
enum { EXCLUSIVE = UINT32_MAX }; /* a lock's cell otherwise counts its readers */

struct thread {
    struct rb_event event;
    const struct instruction *next;
    uint32_t round, value;
    uint64_t seen;
    bool started;
};

struct machine {
    struct search *search;
    void *state;
    struct thread *threads;
    const struct rb_event **events;
    uint32_t thread_count;
    uint32_t cells[CELLS];
    bool exited;
    struct result result;
};

static _Alignas(16) char arena[ARENA_SIZE];
static size_t arena_used;
static const char *warning;

static void *allocate(size_t size) {
    size = (size + 15) / 16 * 16;
    if (size > ARENA_SIZE - arena_used)
        cr_assert_fail("the strategy asked for more than %d bytes", ARENA_SIZE);
    arena_used += size;
    return memset(arena + arena_used - size, 0, size);
}

static void warn(const char *text) {
    warning = text;
}

static void see(struct thread *thread, uint32_t value) {
    thread->value = value;
    thread->seen = rb_mix(thread->seen + value + 1);
}

static void describe(const struct machine *machine, struct thread *thread) {
    static const struct rb_range every_cell = {(void *)SHARED_BASE, CELLS * CELL_SIZE, false};
    static const uint8_t ops[] = {[END] = RB_OP_END,           [LOAD] = RB_OP_LOAD,
                                  [STORE] = RB_OP_STORE,       [ADD] = RB_OP_UPDATE,
                                  [SUM] = RB_OP_OPAQUE,        [PRIVATE_ADD] = RB_OP_UPDATE,
                                  [LOCK] = RB_OP_LOCK,         [LOCK_SHARED] = RB_OP_LOCK_SHARED,
                                  [TRY_LOCK] = RB_OP_TRY_LOCK, [UNLOCK] = RB_OP_UNLOCK,
                                  [POST] = RB_OP_SIGNAL,       [TAKE] = RB_OP_WAKE,
                                  [TIMED_TAKE] = RB_OP_WAKE,   [CREATE] = RB_OP_CREATE,
                                  [JOIN] = RB_OP_JOIN,         [EXIT] = RB_OP_EXIT,
                                  [PLAIN_STORE] = RB_OP_WRITE};
    const struct instruction *next = thread->next;
    struct rb_event *event = &thread->event;
    enum opcode opcode = thread->started ? next->opcode : END;
    event->site = (rb_site)((const char *)next - (const char *)machine->search->toy);
    event->op = thread->started ? ops[opcode] : RB_OP_START;
    event->writes = opcode != LOAD && opcode != SUM;
    event->timed = opcode == TIMED_TAKE;
    event->ranges = &every_cell;
    event->range_count = opcode == SUM;
    event->size = opcode != SUM && opcode != EXIT;
    event->object = opcode == END           ? RB_THREAD_OBJECT(event->thread)
                    : opcode == JOIN        ? RB_THREAD_OBJECT(next->target)
                    : opcode == CREATE      ? RB_THREAD_TABLE_OBJECT
                    : opcode == PRIVATE_ADD ? PRIVATE_BASE + event->thread * CELL_SIZE
                    : event->size           ? SHARED_BASE + next->target * CELL_SIZE
                                            : 0;
}

static void create(struct machine *machine, uint32_t routine, uint32_t parent) {
    uint32_t number = machine->thread_count++;
    struct thread *thread = &machine->threads[number];
    *thread = (struct thread){.event = {.thread = number, .parent = parent, .entry = routine},
                              .next = machine->search->toy->routines[routine],
                              .seen = routine};
    machine->events[number] = &thread->event;
    describe(machine, thread);
}

static bool is_ready(const struct machine *machine, const struct thread *thread) {
    uint32_t target = thread->next->target;
    switch (thread->started ? thread->next->opcode : END) {
    case LOCK:
        return machine->cells[target] == 0;
    case LOCK_SHARED:
        return machine->cells[target] != EXCLUSIVE;
    case TAKE:
    case TIMED_TAKE:
        return machine->cells[target] > 0;
    case JOIN:
        return machine->threads[target].event.state == RB_THREAD_FINISHED;
    default:
        return true;
    }
}

static void run_event(struct machine *machine, struct thread *thread) {
    const struct instruction *next = thread->next;
    uint32_t *cell = &machine->cells[next->target % CELLS];
    switch (next->opcode) {
    case LOAD:
        see(thread, *cell);
        break;
    case STORE:
    case PLAIN_STORE:
        *cell = next->value;
        break;
    case ADD:
        see(thread, (*cell)++);
        break;
    case SUM:
        for (uint32_t i = 0; i < CELLS; i++)
            see(thread, machine->cells[i]);
        break;
    case LOCK:
    case TRY_LOCK:
        see(thread, *cell == 0);
        *cell = *cell ? *cell : EXCLUSIVE;
        break;
    case LOCK_SHARED:
    case POST:
        ++*cell;
        break;
    case UNLOCK:
        *cell = *cell == EXCLUSIVE ? 0 : *cell - 1;
        break;
    case TAKE:
    case TIMED_TAKE:
        see(thread, *cell > 0);
        *cell -= *cell > 0;
        break;
    case CREATE:
        create(machine, next->target, thread->event.thread);
        break;
    default:
        machine->exited = next->opcode == EXIT;
    }
}

/* Runs a thread's pending event, and goes on to its next. */
static void step(struct machine *machine, struct thread *thread) {
    if (!thread->started) {
        thread->started = true;
    } else if (thread->next->opcode == END) {
        thread->event.state = RB_THREAD_FINISHED;
        return;
    } else {
        run_event(machine, thread);
        if (machine->exited || thread->round++ < thread->next->repeats)
            return;
        thread->round = 0;
        thread->next++;
    }
    const struct rb_strategy *strategy = machine->search->strategy;
    for (; thread->next->opcode != END && thread->next->opcode < LOAD; thread->next++) {
        const struct instruction *next = thread->next;
        if (next->opcode == SKIP_UNLESS && thread->value != next->value)
            thread->next += next->target;
        if (next->opcode == DRAW)
            see(thread, strategy->decide(machine->state, RB_CHOICE_RANDOM, next->value));
        if (next->opcode == FAIL_IF && thread->value == next->value) {
            machine->result.failed = true;
            machine->result.behaviour = thread->seen;
            return;
        }
    }
    describe(machine, thread);
}

static void offer(struct machine *machine, struct rb_point *point, const struct rb_event **offered,
                  const struct thread *last) {
    point->thread_count = machine->thread_count;
    point->offered_count = 0;
    point->current = RB_NONE;
    for (uint32_t i = 0; i < machine->thread_count; i++) {
        struct thread *thread = &machine->threads[i];
        if (thread->event.state == RB_THREAD_FINISHED)
            continue;
        bool ready = is_ready(machine, thread);
        thread->event.state = ready ? RB_THREAD_RUNNABLE : RB_THREAD_BLOCKED;
        thread->event.stalls = !ready && thread->event.timed;
        if (ready && thread == last)
            point->current = point->offered_count;
        if (ready || thread->event.stalls)
            offered[point->offered_count++] = &thread->event;
    }
}

struct search start_search(const struct rb_strategy *strategy, const struct toy *toy,
                           uint64_t seed) {
    return (struct search){.strategy = strategy,
                           .toy = toy,
                           .preemptions = RB_NONE,
                           .memory = calloc(1, strategy->memory_size + 1),
                           .seed = seed};
}

void end_search(struct search *search) {
    free(search->memory);
}

struct result run_schedule(struct search *search) {
    const struct rb_strategy *strategy = search->strategy;
    struct thread threads[MAX_TOY_THREADS];
    const struct rb_event *events[MAX_TOY_THREADS], *offered[MAX_TOY_THREADS];
    struct machine machine = {.search = search, .threads = threads, .events = events};
    struct rb_schedule schedule = {search->seed++, search->index++, search->preemptions, allocate};
    arena_used = 0;
    warning = search->warning;
    machine.state = strategy->begin(search->memory, &schedule);
    create(&machine, 0, RB_NONE);

    struct rb_point point = {.offered = offered, .threads = events, .yielder = RB_NONE};
    for (struct thread *last = threads; !machine.exited && !machine.result.failed; point.step++) {
        offer(&machine, &point, offered, last);
        if (!point.offered_count)
            break;
        uint32_t index = strategy->choose(machine.state, &point);
        if (index >= point.offered_count)
            cr_assert_fail("%s chose %u of %u", strategy->name, index, point.offered_count);
        machine.result.preemptions += point.current != RB_NONE && index != point.current;
        last = &threads[offered[index]->thread];
        step(&machine, last);
    }
    for (uint32_t i = 0; i < machine.thread_count && !machine.result.failed; i++)
        machine.result.behaviour = rb_mix(machine.result.behaviour + threads[i].seen) +
                                   (threads[i].event.state == RB_THREAD_FINISHED);

    struct rb_outcome outcome = {.failed = machine.result.failed,
                                 .new_points = search->new_points,
                                 .threads = events,
                                 .thread_count = machine.thread_count,
                                 .warn = warn};
    search->new_points = false;
    search->complete = strategy->learn && !strategy->learn(search->memory, machine.state, &outcome);
    search->warning = warning;
    machine.result.allocated = arena_used;
    return machine.result;
}
