/* glibc's other names for what we intercept, which code built long ago still imports. Each is a
 * jump, so that the interceptor sees the true caller. */
#include "scheduler/arch/stubs.h"
#include "scheduler/intercept/intercept.h"

#define ALIAS(alias, function) RB_STUB(RB_BINDING, alias, RB_JUMP_TO(function))
#define UNDERSCORED(function) ALIAS(__##function, function)

ALIAS(pthread_yield, sched_yield);
UNDERSCORED(sched_yield);
UNDERSCORED(nanosleep);
UNDERSCORED(pthread_key_create);
UNDERSCORED(pthread_once);
UNDERSCORED(pthread_mutex_init);
UNDERSCORED(pthread_mutex_destroy);
UNDERSCORED(pthread_mutex_lock);
UNDERSCORED(pthread_mutex_trylock);
UNDERSCORED(pthread_mutex_unlock);
UNDERSCORED(pthread_rwlock_init);
UNDERSCORED(pthread_rwlock_destroy);
UNDERSCORED(pthread_rwlock_rdlock);
UNDERSCORED(pthread_rwlock_tryrdlock);
UNDERSCORED(pthread_rwlock_wrlock);
UNDERSCORED(pthread_rwlock_trywrlock);
UNDERSCORED(pthread_rwlock_unlock);
