/* What the racebench command and a program linked with libracebench say to each other.
 *
 * The command starts the program with two paths in its environment, pipes (/dev/fd/N) or files.
 * Each message is an rb_header, then the structure that its type names, then that structure's
 * arrays in the order of their counts. Text is NUL-terminated and may be any bytes.
 *
 *   command                program
 *   CONFIG            ->
 *                     <-   HELLO, MODULE..., and at the snapshot READY
 *   GUIDE (optional)  ->
 *   ORDERS (optional) ->
 *   BLOCK or REPLAY   ->
 *                     <-   for each schedule: FINDING..., PLAN, OUTPUT, PAIR..., then SCHEDULE
 *                     <-   DONE
 *
 * Requests may be queued. The program exits when they end, and its processes die with their parent;
 * to stop it sooner, kill it. MODULE, WARNING, ASSUMPTION and REFUSAL may come at any time. Without
 * the two variables the program runs as if racebench were not there.
 *
 * Events are numbered from 1 at the snapshot. Thread 0 is main, and each RB_OP_CREATE makes the
 * next. Both counts run through all the processes of a schedule: a fork is an RB_OP_CREATE, whose
 * thread is the child's first. An executable other than the first is a MODULE, as a library is.
 */
#ifndef RB_PROTOCOL_H
#define RB_PROTOCOL_H

#include <racebench/event.h>

/* A program says in its hello which version it speaks, and the command speaks them all. Version 2
 * adds ORDERS, the replies from ASSUMPTION on, places in warnings, the flags from RB_SEND_SAMPLE
 * on, RB_WAS_CUT, and the fields of rb_config from `bounds` on. Those lie where version 1 has the
 * end of a longer `strategy`, so it overlooks them.
 */
#define RB_PROTOCOL_VERSION 2
#define RB_CONFIG_VERSION 1

#define RB_REQUESTS_VARIABLE "RACEBENCH_REQUESTS"
#define RB_REPLIES_VARIABLE "RACEBENCH_REPLIES"
/* The ELF section that marks a program as built for racebench. It holds an rb_hello. */
#define RB_MARKER_SECTION ".racebench"

enum {
    RB_FIRST_PRIVATE_FD = 900, /* both sides keep their descriptors from here up, */
    RB_PRIVATE_FDS = 16,       /* or in the last so many, where the limit of open files is lower */
    RB_MAX_FRAMES = 32,
    RB_MAX_PARTIES = 64,
    RB_MAX_OUTPUT = 64 * 1024,
    RB_MAX_THREADS = 65535, /* in one schedule */
    RB_MAX_LIVE_THREADS = 8192,
    RB_MAX_RUNS = 64 * 1024 * 1024,
    RB_MAX_CHOICES = 4 * 1024 * 1024,
    RB_MAX_ORDERS = 4096,
    RB_NAME_SIZE = 48,
    RB_OBJECT_SIZE = 160,
    RB_TEXT_SIZE = 1024,
    RB_PATH_SIZE = 4096,
    RB_FOLDER_SIZE = 1008,
    RB_STRATEGY_SIZE = 3068
};
#define RB_MAX_EVENTS 4000000000U

struct rb_header {
    uint32_t type;
    uint32_t size; /* of what follows */
};

/* ---- Decisions ---- */

enum rb_run_flag {
    RB_RUN_STALLS = 1,   /* the thread was in a timed wait, and the clock jumped to its deadline */
    RB_RUN_PREEMPTED = 2 /* it ended though its thread could go on and was not spinning */
};

/* Consecutive events of one thread. */
struct rb_run {
    uint32_t thread;
    uint32_t events;
    uint32_t checksum; /* of the sites of every event up to the end of this run */
    uint32_t flags;
};

/* The value of a thread's `ordinal`th choice of one kind, from 0. Unlisted choices are 0. */
struct rb_choice {
    uint32_t thread;
    uint32_t kind;
    uint32_t ordinal;
    uint32_t value;
};

/* The decisions of a schedule. Followed by its rb_run, then its rb_choice in any order. */
struct rb_plan {
    uint32_t run_count;
    uint32_t choice_count;
};

/* ---- Requests ---- */

enum rb_request_type {
    RB_REQUEST_CONFIG = 1, /* rb_config */
    RB_REQUEST_GUIDE,      /* rb_plan: later blocks search near it */
    RB_REQUEST_BLOCK,      /* rb_block_request */
    RB_REQUEST_REPLAY,     /* rb_replay_request */
    RB_REQUEST_ORDERS /* rb_atomic_order..., by rising key: they hold until the next such request */
};

enum rb_carrier_kind { RB_CARRIER_AUTO, RB_CARRIER_FIBER, RB_CARRIER_BATON };

enum rb_isolation {
    RB_ISOLATION_AUTO,
    RB_ISOLATION_FORK,
    RB_ISOLATION_RESTORE, /* as AUTO, but also a replay and the baton carrier warn of a fork */
    RB_ISOLATION_NONE     /* one REPLAY in the process itself, for a debugger; no timeout */
};

enum rb_output_mode {
    RB_OUTPUT_INHERIT,
    RB_OUTPUT_DISCARD,
    RB_OUTPUT_CAPTURE /* OUTPUT comes with each PLAN */
};

/* What counts as an event. A trace is replayed by the rules that it was recorded under. */
enum rb_rules {
    RB_RULES_THREADS = 1, /* files, sockets, timers' signals, children and teams lie outside it */
    RB_RULES_WORLD        /* they are part of it */
};

enum rb_fault { RB_FAULT_THREAD = 1, RB_FAULT_ALLOCATION = 2 };

/* What `max_events` and `timeout_ns` do. */
enum rb_bounds_flag {
    RB_BOUNDS_CUT = 1,        /* a schedule that is still making progress ends with no finding */
    RB_BOUNDS_CUT_ALL = 2,    /* so does any other: the bound is too low to tell a hang */
    RB_BOUNDS_IGNORE_LOAD = 4 /* the time spent waiting for a processor does not count */
};

#define RB_INPUT_FILE "input"

struct rb_config {
    uint32_t version;
    uint32_t carrier;
    uint32_t isolation;
    uint32_t output;
    /* These three shape a schedule, so a trace keeps them. */
    uint32_t cpus;
    uint32_t max_events;
    uint64_t max_stall_ns;

    uint64_t timeout_ns;             /* 0: none */
    uint32_t preemptions;            /* for the strategy; UINT32_MAX: no bound */
    uint32_t races_by_context;       /* 1: a race reached through other calls is another finding */
    char strategy[RB_STRATEGY_SIZE]; /* a name, "threads", or a plug-in's path, which has a '/' */

    /* A trace keeps these five too. */
    uint32_t bounds; /* a set of rb_bounds_flag */
    uint32_t rules;
    uint32_t faults;     /* a set of rb_fault */
    uint32_t is_private; /* 1: each schedule has its own view of the files, kept in `folder` */
    uint32_t has_input;  /* 1: each schedule reads RB_INPUT_FILE in `folder` as standard input */
    /* For either, an absolute path with no link in it: this worker's own, which the command
     * removes. */
    char folder[RB_FOLDER_SIZE];
};

enum rb_request_flag {
    RB_LOG_EVENTS = 1, /* send EVENT and NAME; in a block, for its last seed only */
    RB_SEND_PLAN = 2,  /* send PLAN for a block's last seed even if it passes */
    /* Follow the plan as far as it makes sense: no checksums, and a run whose thread cannot go on
     * is cut short. Otherwise any difference is DIVERGED, and ends the schedule. */
    RB_LENIENT = 4,
    RB_SEND_SAMPLE = 8,    /* send PLAN for a few schedules of the block even if they pass */
    RB_STALE_LOADS = 16,   /* a block's loads may miss stores; a replay's do as its plan says */
    RB_LIST_ORDERS = 32,   /* in a replay, send ORDER for each atomic and fence below seq_cst */
    RB_WITHOUT_RACES = 64, /* a replay need report no race, and is then several times as quick */
    /* Of the plain reads and writes under no lock, the log needs only those that get a STACK. */
    RB_LOG_ONLY_LOCKED = 128
};

/* An atomic or a fence, as reached through certain calls, and a memory order. In a request it is to
 * have at least that order. */
struct rb_atomic_order {
    uint64_t key;
    uint32_t order; /* an __ATOMIC_ constant */
    uint32_t event; /* in a reply */
};

/* Forgets what was learned, then runs consecutive seeds. */
struct rb_block_request {
    uint64_t first_seed;
    uint32_t count;
    uint32_t flags;
};

/* Runs one schedule, as seed 0. Past the plan's end a thread runs until it blocks or spins, then
 * the next by number that can. Followed by the plan's arrays, then by `stack_count` ascending event
 * numbers (uint32_t): each gets a STACK, and a party with that event gets its whole stack. */
struct rb_replay_request {
    uint32_t flags;
    uint32_t stack_count;
    struct rb_plan plan;
};

/* ---- Replies ---- */

enum rb_reply_type {
    RB_REPLY_HELLO = 1,  /* rb_hello */
    RB_REPLY_MODULE,     /* rb_module_reply, then its path */
    RB_REPLY_READY,      /* nothing */
    RB_REPLY_FINDING,    /* rb_finding_reply: once a request for each key */
    RB_REPLY_PLAN,       /* rb_plan: in a replay, and in a schedule that sent a FINDING */
    RB_REPLY_OUTPUT,     /* the last bytes that the schedule printed, with no NUL added */
    RB_REPLY_PAIR,       /* rb_pair_reply: once a block for each */
    RB_REPLY_SCHEDULE,   /* rb_schedule_reply */
    RB_REPLY_DONE,       /* rb_done_reply */
    RB_REPLY_EVENT,      /* rb_event_reply */
    RB_REPLY_STACK,      /* rb_stack_reply */
    RB_REPLY_NAME,       /* rb_name_reply */
    RB_REPLY_DIVERGED,   /* rb_diverged_reply */
    RB_REPLY_WARNING,    /* text: something is not controlled. Repeats are possible */
    RB_REPLY_REFUSAL,    /* text: why the program cannot be run. Nothing follows */
    RB_REPLY_ASSUMPTION, /* text: a word, ": ", and what is taken on trust. Repeats may come */
    RB_REPLY_SURPRISES,  /* rb_surprises_reply: before the SCHEDULE of one that has a finding */
    RB_REPLY_STALE_LOAD, /* rb_stale_reply: in a replay */
    RB_REPLY_ORDER       /* rb_atomic_order */
};

/* In a warning these enclose a stack, as sites in hexadecimal with a space after each. The command
 * puts its line of source there. */
#define RB_PLACE_BEGIN "\x02"
#define RB_PLACE_END "\x03"

/* A warning that begins so says nothing new once a deadlock has been found. */
#define RB_LOCK_ORDER_WARNING "locks are taken in orders that could deadlock"

struct rb_hello {
    uint32_t version;
    uint32_t tsan; /* 1: linked with the real ThreadSanitizer */
};

/* Sites from `first_site` on belong to this file: site - first_site is an address as the ELF file
 * counts them, inside the instruction. The executable's first site is 0. May be repeated. */
struct rb_module_reply {
    uint64_t load_bias; /* in this process, to name the global at an address */
    rb_site first_site;
    uint32_t size;
    uint32_t instrumented;
    uint32_t uses_threads; /* it imports pthread_create or thrd_create */
};

enum rb_kind {
    RB_DATA_RACE, /* the only kind that does not end its schedule */
    RB_WRONG_RESULT,
    RB_ASSERTION,
    RB_CRASH,
    RB_DEADLOCK,
    RB_LIVELOCK,
    RB_USE_AFTER_FREE,
    RB_DOUBLE_FREE,
    RB_HEAP_OVERFLOW,
    RB_MISUSE,
    RB_EXIT_STATUS,
    RB_TIMEOUT,
    RB_KIND_COUNT
};

#define RB_BEFORE_TASK ", working on "

/* A thread's part in a finding. It reads "THREAD ROLE", then the stack: "worker 1" "writes 4
 * bytes". */
struct rb_party {
    uint32_t thread;
    /* The event itself, or the thread's last one before what is no event: an allocation, a wait
     * that never ended, an assertion. 0 if there is none, or it lies before the snapshot. */
    uint32_t event;
    uint32_t culprit;     /* 1: its place is part of what tells findings apart; 0: background */
    uint32_t frame_count; /* may be 0; at most 1 unless the stack was asked for */
    rb_site frames[RB_MAX_FRAMES];  /* innermost first, without libracebench's own */
    uint64_t address;               /* what the role speaks of, or 0; it may be a global's */
    char thread_name[RB_NAME_SIZE]; /* "main", "thread 3", or what the program called it */
    char role[160]; /* it may end in RB_BEFORE_TASK and the name from rb_name_task */
};

/* Followed by its rb_party, culprits first. */
struct rb_finding_reply {
    uint64_t key;     /* of the kind and the sites: the same in every run of one build */
    uint64_t address; /* the memory concerned, or 0 */
    uint32_t kind;
    uint32_t party_count;
    /* What lies at `address`; empty for a global, which its symbol names. For an assertion that a
     * test framework has printed, its "FILE:LINE". */
    char object[RB_OBJECT_SIZE];
    char message[RB_TEXT_SIZE];
};

/* Two threads touched one object, at these sites in this order, and at least one wrote. */
struct rb_pair_reply {
    rb_site first;
    rb_site then;
};

struct rb_surprises_reply {
    uint64_t stall_ns; /* by which the clock jumped while a thread could have run */
    uint32_t choices;  /* a bit for each rb_choice_kind that had another value than 0 */
    uint32_t unused;
};

struct rb_stale_part {
    uint64_t value; /* its first 8 bytes */
    uint32_t event; /* 0: no atomic store put the value there */
    char thread_name[RB_NAME_SIZE];
};

/* A load has read an old store, and so missed the next. */
struct rb_stale_reply {
    struct rb_choice choice;
    uint64_t address;
    uint64_t size;
    struct rb_stale_part load, read, missed;
};

enum rb_schedule_flag {
    RB_WAS_RESTORED = 1, /* it ran under restore isolation */
    RB_WAS_CUT = 2       /* see RB_BOUNDS_CUT */
};

/* Followed by the key (uint64_t) of each finding that the schedule showed. */
struct rb_schedule_reply {
    uint64_t seed;
    uint64_t digest; /* of the seed, the decisions and the outcome; a run's digest is their sum */
    uint64_t order;  /* equal for schedules that ran their conflicting points in the same order */
    uint32_t events;
    uint32_t threads; /* main, and those that the program and its children have created */
    uint32_t finding_count;
    uint32_t flags;
};

struct rb_done_reply {
    uint32_t complete;      /* 1: the strategy has no schedule left */
    uint32_t max_surprises; /* spurious wake-ups and compare-and-swap failures a schedule */
};

/* Threads and descriptors have addresses that no memory has. */
#define RB_THREAD_OBJECT(number) (UINT64_C(1) << 60 | (number))
#define RB_DESCRIPTOR_OBJECT(number) (UINT64_C(2) << 60 | (number))
#define RB_THREAD_TABLE_OBJECT (UINT64_C(3) << 60) /* what RB_OP_CREATE writes */
#define RB_CLOCK_OBJECT (UINT64_C(4) << 60)
/* A path, and a file's contents. Their events are RB_OP_OTHER, and NAME says which they are. */
#define RB_PATH_OBJECT(number) (UINT64_C(5) << 60 | (number))
#define RB_FILE_OBJECT(number) (UINT64_C(6) << 60 | (number))
/* RB_OP_SIGNAL sends it, RB_OP_OTHER begins its handler, and RB_OP_WAKE waits for any, as number 0.
 * A cancellation is number 32, and a wait for a child is RB_OP_WAKE on SIGCHLD's. */
#define RB_SIGNAL_OBJECT(number) (UINT64_C(7) << 60 | (number))

/* What an OpenMP team's members share. A team goes by the thread that is its member 1. */
enum rb_team_part {
    RB_TEAM_START, /* RB_OP_SIGNAL begins a region or ends the workers, and RB_OP_WAKE hears that */
    RB_TEAM_BARRIER, /* RB_OP_WAIT arrives, at a byte that is the member's own */
    RB_TEAM_TASKS,   /* RB_OP_SIGNAL makes one, RB_OP_UPDATE takes one and RB_OP_OTHER ends one;
                        RB_OP_WAKE ends a wait for them, or at the barrier */
    RB_TEAM_WORK,    /* RB_OP_UPDATE asks for a chunk, a section or a `single` */
    RB_TEAM_ORDER /* RB_OP_WAKE follows an earlier iteration, and RB_OP_SIGNAL lets a later go on */
};
enum { RB_TEAM_PART_SHIFT = 48 };
#define RB_TEAM_OBJECT(part, thread)                                                               \
    (UINT64_C(8) << 60 | (uint64_t)(part) << RB_TEAM_PART_SHIFT | (uint64_t)(thread) << 16)

enum rb_event_flag {
    RB_EVENT_WRITES = 1,
    RB_EVENT_FAILED = 2 /* a try, timed wait or compare-and-swap that did not succeed */
};

/* An opaque call sends one for each range, all with the same number. */
struct rb_event_reply {
    uint64_t address;
    uint64_t size;
    uint32_t number;
    uint32_t thread;
    rb_site site;
    uint16_t op;
    uint16_t flags;
};

struct rb_stack_reply {
    uint32_t event;
    uint32_t frame_count;
    rb_site frames[RB_MAX_FRAMES];
};

/* From after `event` on, these bytes (or this RB_THREAD_OBJECT) have this name. With `size` 0 it is
 * the name of the opaque call that is the next event. */
struct rb_name_reply {
    uint64_t address;
    uint64_t size;
    uint32_t event;
    uint32_t unused;
    char name[RB_NAME_SIZE];
};

/* The first difference lies between these two events. */
struct rb_diverged_reply {
    uint32_t first_event;
    uint32_t last_event;
    char reason[160];
};

/* ---- For debuggers ----
 *
 * Under RB_ISOLATION_NONE the library calls these empty functions, in the thread concerned:
 *   rb_debug_finding  at each finding, whose key is meanwhile in rb_debug_key; for a deadlock, in
 *                     the last thread to block
 *   rb_debug_step     before every event
 *   rb_debug_pause    before event rb_debug_event, and before the first event after a switch while
 *                     rb_debug_switches is 1; a debugger sets those two
 *   rb_debug_fork     just before a child is made, with its first thread's number in rb_debug_child
 *   rb_debug_forked   in that child, before its first event; and again after each exec
 * rb_debug_now, rb_debug_thread and rb_debug_site tell of the event that is running or about to. */

#endif
