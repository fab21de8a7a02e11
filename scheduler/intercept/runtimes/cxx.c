/* Atomics inside libstdc++, which no hook sees. Most are reference counts: whoever drops the last
 * runs a destructor of the program's, which the count has ordered after all that the others did. */
#include "scheduler/intercept/intercept.h"

#include <dlfcn.h>
#include <unwind.h>

/* A C program that loads a C++ library has the real function only in that library's scope. */
static void *find_beside(uintptr_t caller, const char *symbol) {
    struct rb_thread *self = rb_hide();
    Dl_info module;
    void *library = dladdr((void *)caller, &module)
                        ? RB_REAL(dlopen)(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                        : NULL;
    void *function = library ? dlsym(library, symbol) : NULL;
    if (!function)
        rb_refuse("%s is called, but no C++ library is loaded; link with 'racebench c++'", symbol);
    rb_show(self);
    return function;
}

#define REAL(symbol, ours)                                                                         \
    ({                                                                                             \
        static __typeof__(&(ours)) _Atomic found_;                                                 \
        if (!found_)                                                                               \
            found_ = RB_REAL_AS(symbol, ours);                                                     \
        if (!found_)                                                                               \
            found_ = (__typeof__(&(ours)))find_beside(RB_CALLER_ADDRESS, symbol);                  \
        (__typeof__(&(ours)))found_;                                                               \
    })

static void order_by(struct rb_thread *self, const void *count) {
    rb_acquire(self, rb_object_at((uintptr_t)count));
    rb_release(self, rb_object_at((uintptr_t)count));
}

/* The event of the decrement that the real function is about to make. */
static void drop_reference(const void *count, uintptr_t caller) {
    if (rb_self && count) {
        rb_step(rb_self, RB_OP_UPDATE, (uintptr_t)count, rb_site_at(caller));
        order_by(rb_self, count);
    }
}

/* ---- Exceptions ---- */

/* What the Itanium ABI puts before a thrown object. std::rethrow_exception throws a dependent one
 * of the same shape, which points to the object instead. */
struct exception {
    void *primary;
    char between[72];
    struct _Unwind_Exception unwind;
};

#define GNU_CXX UINT64_C(0x474e5543432b2b00) /* "GNUCC++", and then 1 if it is dependent */

/* The byte before the object stands for its count, since the object may begin with a lock. */
static const void *count_of(const void *thrown) {
    return thrown ? (const char *)thrown - 1 : NULL;
}

struct exception **caught_exceptions(void) __asm__("__cxa_get_globals");

RB_DEFINE_AS("__cxa_end_catch", void, end_catch, void) {
    const struct exception *caught =
        rb_self ? *REAL("__cxa_get_globals", caught_exceptions)() : NULL;
    if (caught && (caught->unwind.exception_class & ~UINT64_C(1)) == GNU_CXX)
        drop_reference(count_of(caught->unwind.exception_class & 1 ? caught->primary : caught + 1),
                       RB_CALLER_ADDRESS);
    REAL("__cxa_end_catch", end_catch)();
}

static void our_end_catch(void) __attribute__((alias("__cxa_end_catch")));

static __attribute__((constructor)) void warn_if_replaced(void) {
    void (*volatile linked)(void) = end_catch;
    if (rb_is_controlled() && linked != our_end_catch)
        rb_warn_of(
            "unseen-atomics",
            "the C++ library is linked statically, so its reference counts order nothing and "
            "may cause false data races; link without -static-libstdc++");
}

#define POINTER_RELEASE "_ZNSt15__exception_ptr13exception_ptr10_M_releaseEv"
RB_DEFINE_AS(POINTER_RELEASE, void, release_exception, void **thrown) {
    drop_reference(count_of(*thrown), RB_CALLER_ADDRESS);
    REAL(POINTER_RELEASE, release_exception)(thrown);
}

/* Copies of a standard exception share the text of what(), which follows the table's pointer. */
#define ERROR_DESTRUCTOR(symbol)                                                                   \
    RB_DEFINE_AS(#symbol, void, destroy##symbol, const char **error) {                             \
        if (rb_self)                                                                               \
            order_by(rb_self, error[1]);                                                           \
        REAL(#symbol, destroy##symbol)(error);                                                     \
    }

ERROR_DESTRUCTOR(_ZNSt13runtime_errorD1Ev)
ERROR_DESTRUCTOR(_ZNSt13runtime_errorD2Ev)
ERROR_DESTRUCTOR(_ZNSt11logic_errorD1Ev)
ERROR_DESTRUCTOR(_ZNSt11logic_errorD2Ev)

/* ---- Locales, whose facets may be the program's ---- */

/* Locales share facets, so one count stands for all. The classic one is static, and has none. */
static void drop_locale(void *const *locale, uintptr_t caller) {
    static char count;
    if (rb_self && rb_stable_address((uintptr_t)*locale) == (uintptr_t)*locale)
        drop_reference(&count, caller);
}

RB_DEFINE_AS("_ZNSt6localeD1Ev", void, destroy_locale, void **locale) {
    drop_locale(locale, RB_CALLER_ADDRESS);
    REAL("_ZNSt6localeD1Ev", destroy_locale)(locale);
}

RB_DEFINE_AS("_ZNSt6localeaSERKS_", void *, assign_locale, void **locale, void *const *other) {
    drop_locale(locale, RB_CALLER_ADDRESS);
    return REAL("_ZNSt6localeaSERKS_", assign_locale)(locale, other);
}

/* ---- Waits on atomics ---- */

/* Since libstdc++ 16 a wait may end with a load inside the library, which would order nothing. Told
 * that no value came back, the header makes that load itself, where it is seen. */
struct wait_result {
    uint64_t value;
    uint8_t flags;
};

#define ATOMIC_WAIT(symbol)                                                                        \
    RB_DEFINE_AS(#symbol, struct wait_result, wait##symbol, void *address, void *terms,            \
                 void *until) {                                                                    \
        enum { HAS_VALUE = 1 };                                                                    \
        struct wait_result result = REAL(#symbol, wait##symbol)(address, terms, until);            \
        result.flags &= (uint8_t)~HAS_VALUE;                                                       \
        return result;                                                                             \
    }

ATOMIC_WAIT(_ZNSt8__detail11__wait_implEPKvRNS_16__wait_args_baseE)
ATOMIC_WAIT(
    _ZNSt8__detail17__wait_until_implEPKvRNS_16__wait_args_baseERKNSt6chrono8durationIlSt5ratioILl1ELl1000000000EEEE)

/* ---- libc++'s call_once, which marks its flag as done inside the library ---- */

struct once_call {
    void *flag;
    void *argument;
    void (*function)(void *);
};

static void call_and_release(void *argument) {
    const struct once_call *call = argument;
    call->function(call->argument);
    if (rb_self)
        rb_release(rb_self, rb_object_at((uintptr_t)call->flag));
}

#define CALL_ONCE "_ZNSt3__111__call_onceERVmPvPFvS2_E"
RB_DEFINE_AS(CALL_ONCE, void, call_once_of_libcxx, void *flag, void *argument,
             void (*function)(void *)) {
    REAL(CALL_ONCE, call_once_of_libcxx)
    (flag, &(struct once_call){flag, argument, function}, call_and_release);
}

/* ---- A future that becomes ready as its thread ends ---- */

struct ready_at_exit {
    void *next;
    void (*run)(struct ready_at_exit *);
    struct {
        void *table, *result;
        uint32_t status;
    } * state; /* with `counts`, a weak_ptr */
    struct {
        void *table;
        uint32_t shared, weak;
    } * counts;
};

static void (*_Atomic make_ready)(struct ready_at_exit *);

/* As one step, so that the reference that it takes for a moment is never the last. */
static void make_ready_in_order(struct ready_at_exit *task) {
    struct rb_thread *self = rb_self;
    if (self) {
        rb_release(self, rb_object_at((uintptr_t)&task->state->status));
        order_by(self, &task->counts->shared);
        order_by(self, &task->counts->weak);
        self->unswitchable++;
    }
    make_ready(task);
    if (self)
        self->unswitchable--;
}

#define READY_AT_EXIT "_ZNSt13__future_base13_State_baseV211_Make_ready6_M_setEv"
RB_DEFINE_AS(READY_AT_EXIT, void, be_ready_at_exit, struct ready_at_exit *task) {
    REAL(READY_AT_EXIT, be_ready_at_exit)(task);
    make_ready = task->run;
    task->run = make_ready_in_order;
}
