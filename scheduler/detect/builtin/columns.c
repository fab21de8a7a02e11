#include "scheduler/detect/builtin/columns.h"

#include "scheduler/base/lifetime.h"
#include "scheduler/core/now.h"

uint16_t *rb_columns;

/* Column 0 is the first thread's for good, so that no schedule needs to set it. */
static struct column {
    const struct rb_thread *thread; /* NULL once it has ended, */
    uint32_t end;                   /* with this event */
} * columns;

static uint32_t last_used;   /* by any thread so far */
static uint32_t last_wanted; /* all later ones are known to every live thread */

void rb_columns_init(void) {
    rb_columns = rb_reserve_kept(RB_MAX_THREADS * sizeof *rb_columns);
    columns = rb_reserve_kept(RB_MAX_THREADS * sizeof *columns);
}

static void set_last_wanted(uint32_t column) {
    last_wanted = column;
    rb_vclock_width = (uint32_t)rb_round_up(column + 1, RB_VCLOCK_STRIDE);
}

void rb_columns_forget(void) {
    last_used = 0;
    set_last_wanted(0);
}

static bool has_ended_for(const struct rb_thread *thread, uint32_t column) {
    return !columns[column].thread &&
           columns[column].end <= rb_vclock_get(&thread->races.clock, column);
}

void rb_take_column(struct rb_thread *thread) {
    uint32_t column = 1;
    while (column <= last_used && !has_ended_for(thread, column))
        column++;
    last_used = RB_MAX(last_used, column);
    set_last_wanted(RB_MAX(last_wanted, column));
    columns[column].thread = thread;
    rb_columns[rb_number(thread)] = (uint16_t)(thread->races.column = column);
}

void rb_leave_column(const struct rb_thread *self) {
    if (self->races.column)
        columns[self->races.column] = (struct column){.end = rb_now.events};
}

static bool has_ended_for_all(uint32_t column) {
    const struct rb_thread *first = rb_threads.all[0];
    if (first->next.state != RB_THREAD_FINISHED && !has_ended_for(first, column))
        return false;
    for (uint32_t other = 1, left = rb_threads.live - (first->next.state != RB_THREAD_FINISHED);
         left > 0 && other <= column; other++) {
        if (columns[other].thread && !has_ended_for(columns[other].thread, column))
            return false;
        left -= columns[other].thread != NULL && !columns[other].thread->life.left_behind;
    }
    return true;
}

void rb_narrow_clocks(void) {
    while (last_wanted >= RB_VCLOCK_STRIDE && has_ended_for_all(last_wanted))
        set_last_wanted(last_wanted - 1);
}
