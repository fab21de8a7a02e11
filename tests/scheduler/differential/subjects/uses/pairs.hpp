/* Runs each use of a catalogue in one thread, and a rival in another.
 *
 *     PROGRAM racy|ordered SEED [PAIR]
 *
 * A use is an expression over the members of `it`, the catalogue's operands. It makes a pair for
 * each operand that it names. The seed picks who goes first, and the rival: one that reads the
 * operand, writes it, or writes one of its bytes, or a use that names it too. Any four seeds in a
 * row give a pair each of these.
 *
 * The two never overlap, so nothing is corrupted and every run is the same. But the flag that keeps
 * them apart is relaxed, unless the pairs are to be `ordered`. */
#ifndef RB_TESTS_DIFFERENTIAL_PAIRS_HPP
#define RB_TESTS_DIFFERENTIAL_PAIRS_HPP

#include <cctype>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <pthread.h>
#include <racebench/strategy.h>
#include <sched.h>
#include <vector>

/* The catalogue defines it, with values from which any two uses may follow each other. Each pair
 * has its own, since ThreadSanitizer stops watching an address at which it has seen a race. */
struct Operands;

struct Operand {
    const char *name;
    size_t offset, size;
};

struct Use {
    const char *text;
    void (*run)(Operands &it);
};

#define OPERAND(member)                                                                            \
    { "it." #member, offsetof(Operands, member), sizeof(decltype(Operands::member)) }
#define USE(...)                                                                                   \
    {                                                                                              \
#__VA_ARGS__, [](Operands & it) { (__VA_ARGS__), Kept(); }                                 \
    }

/* As the right side of a comma, keeps the compiler from dropping a call whose result is unused. */
struct Kept {};
template <typename Result>
void operator,(const Result &result, Kept) {
    __asm__ volatile("" : : "r"(&result) : "memory");
}

struct Catalogue {
    std::vector<Operand> operands;
    std::vector<Use> uses;
    std::shared_ptr<Operands> (*make_operands)();
};

/* 0 in the thread that goes first, and 1 in the other. */
inline thread_local int side;

inline bool names(const Use &use, const Operand &operand) {
    for (const char *at = use.text; (at = strstr(at, operand.name)); at++)
        if (!isalnum(at[strlen(operand.name)]))
            return true;
    return false;
}

struct Pair {
    enum Kind { READ, WRITE, WRITE_A_BYTE, ANOTHER_USE, KINDS };

    const Use &use;
    const Operand &operand;
    Kind kind;
    const Use &other_use;
    size_t offset;
    int side_of_use;
    bool is_ordered;
    Operands *it = nullptr;
    int turn = 0;

    void announce(size_t number) const {
        fprintf(stderr, "pair %zu: %s %s ", number, use.text, side_of_use ? "after" : "before");
        if (kind == ANOTHER_USE)
            fprintf(stderr, "%s\n", other_use.text);
        else if (kind == WRITE_A_BYTE)
            fprintf(stderr, "a write of byte %zu of %s\n", offset, operand.name);
        else
            fprintf(stderr, "a %s of %s\n", kind == READ ? "read" : "write", operand.name);
    }

    /* A write leaves the bytes as they were. */
    void be_the_rival() const {
        if (kind == ANOTHER_USE)
            return other_use.run(*it);
        char *start =
            reinterpret_cast<char *>(it) + operand.offset + (kind == WRITE_A_BYTE ? offset : 0);
        std::vector<char> bytes(start, start + (kind == WRITE_A_BYTE ? 1 : operand.size));
        if (kind != READ)
            memcpy(start, bytes.data(), bytes.size());
    }

    template <int Side>
    static void *play(void *argument) {
        Pair &pair = *static_cast<Pair *>(argument);
        side = Side;
        while (__atomic_load_n(&pair.turn, __ATOMIC_RELAXED) != Side)
            sched_yield();
        if (pair.is_ordered)
            __atomic_load_n(&pair.turn, __ATOMIC_ACQUIRE);
        if (Side == pair.side_of_use)
            pair.use.run(*pair.it);
        else
            pair.be_the_rival();
        __atomic_store_n(&pair.turn, 1, pair.is_ordered ? __ATOMIC_RELEASE : __ATOMIC_RELAXED);
        return nullptr;
    }

    void run(Operands &operands) {
        it = &operands;
        pthread_t first, second;
        pthread_create(&first, nullptr, play<0>, this);
        pthread_create(&second, nullptr, play<1>, this);
        pthread_join(first, nullptr);
        pthread_join(second, nullptr);
    }
};

inline std::vector<Pair> make_pairs(const Catalogue &catalogue, uint64_t seed, bool is_ordered) {
    std::vector<Pair> pairs;
    auto below = [generator = seed](size_t bound) mutable {
        return rb_draw_below(&generator, bound);
    };
    for (const Operand &operand : catalogue.operands) {
        std::vector<const Use *> users;
        for (const Use &use : catalogue.uses)
            if (names(use, operand))
                users.push_back(&use);
        /* Small offsets are likelier, since most uses touch only the start of a buffer. */
        for (const Use *use : users)
            pairs.push_back({*use, operand, Pair::Kind((seed + pairs.size()) % Pair::KINDS),
                             *users[below(users.size())], below(1 + below(operand.size)),
                             int(below(2)), is_ordered});
    }
    return pairs;
}

inline int run_pairs(const Catalogue &catalogue, int argc, char **argv) {
    if (argc < 3) {
        fprintf(stderr, "usage: %s racy|ordered SEED [PAIR]\n", argv[0]);
        return 2;
    }
    bool is_ordered = strcmp(argv[1], "ordered") == 0;
    std::vector<Pair> pairs = make_pairs(catalogue, strtoul(argv[2], nullptr, 10), is_ordered);
    for (size_t number = 0; number < pairs.size(); number++) {
        if (argc > 3 && number != strtoul(argv[3], nullptr, 10))
            continue;
        pairs[number].announce(number);
        pairs[number].run(*catalogue.make_operands());
    }
    return 0;
}

#endif
