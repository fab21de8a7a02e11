/* Counts under three of Concurrency Kit's spinlocks, and passes an entry through its stack. With
 * -DFAULTY one count is made outside its lock. */
#include <assert.h>
#include <ck_spinlock.h>
#include <ck_stack.h>
#include <pthread.h>

static ck_spinlock_fas_t fas = CK_SPINLOCK_FAS_INITIALIZER;
static ck_spinlock_ticket_t ticket = CK_SPINLOCK_TICKET_INITIALIZER;
static ck_spinlock_mcs_t mcs = CK_SPINLOCK_MCS_INITIALIZER;
static _Alignas(16) ck_stack_t stack = CK_STACK_INITIALIZER;
static int counts[3];

static void *count(void *entry) {
    ck_spinlock_fas_lock(&fas);
    counts[0]++;
    ck_spinlock_fas_unlock(&fas);
#ifdef FAULTY
    counts[0] += counts[0] > 2;
#endif
    ck_spinlock_ticket_lock(&ticket);
    counts[1]++;
    ck_spinlock_ticket_unlock(&ticket);
    ck_spinlock_mcs_context_t node;
    ck_spinlock_mcs_lock(&mcs, &node);
    counts[2]++;
    ck_spinlock_mcs_unlock(&mcs, &node);
    ck_stack_push_mpmc(&stack, entry);
    return NULL;
}

int main(void) {
    ck_stack_entry_t entries[2];
    pthread_t other;
    pthread_create(&other, NULL, count, &entries[0]);
    count(&entries[1]);
    pthread_join(other, NULL);
    assert(ck_stack_pop_mpmc(&stack) && ck_stack_pop_mpmc(&stack) && !ck_stack_pop_mpmc(&stack));
    assert(counts[0] == 2 && counts[1] == 2 && counts[2] == 2);
}
