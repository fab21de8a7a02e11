/* Uses of the C library. */
#include "pairs.hpp"

#include <arpa/inet.h>
#include <cinttypes>
#include <climits>
#include <cmath>
#include <csignal>
#include <cstdarg>
#include <cwchar>
#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <unistd.h>

/* No constant, or the compiler would do the work of some calls itself. */
size_t length = 12;

/* Each side has its own, since a shared one could order the two. */
static struct Channels {
    FILE *source, *sink;
    int zero, null, ends[2];

    void renew() {
        static char lines[] = "first line of text\nand another\n";
        if (!source) {
            source = fmemopen(lines, strlen(lines), "r");
            sink = fopen("/dev/null", "w");
            zero = open("/dev/zero", O_RDONLY);
            null = open("/dev/null", O_WRONLY);
        } else {
            close(ends[0]);
            close(ends[1]);
        }
        rewind(source);
        socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
        write(ends[1], lines, strlen(lines));
    }
} channels[2];

static Channels &own() {
    return channels[side];
}

struct Operands {
    /* Strings have room to spare, so that they end whatever a use has done. */
    char text[16] = "hello world", twin[16] = "hello world", word[8] = "world";
    char digits[8] = "2030", path[12] = "/dev/null", out[40] = "out", resolved[PATH_MAX] = "";
    wchar_t wide[8] = L"wide";
    char *rest = nullptr;
    int number = sizeof(int), numbers[4] = {4, 3, 2, 1};
    double fraction = 0.5;
    size_t room = 0;
    time_t moment = 1000000000;
    timespec instant = {};
    tm date = {};
    struct stat status = {};
    sigset_t signals = {};
    pollfd polled = {-1, POLLIN, 0};

    Operands() {
        for (Channels &each : channels)
            each.renew();
    }
};

/* A buffer, as the calls that scatter and gather want it. */
struct Piece {
    iovec piece;
    msghdr message = {nullptr, 0, &piece, 1};

    explicit Piece(char *buffer) : piece{buffer, length} {}
    operator iovec *() {
        return &piece;
    }
    operator msghdr *() {
        return &message;
    }
};

template <typename Function, typename First>
static int with_list(Function function, First first, const char *format, ...) {
    va_list list;
    va_start(list, format);
    int result = function(first, format, list);
    va_end(list);
    return result;
}

static int compare(const void *a, const void *b) {
    return *static_cast<const int *>(a) - *static_cast<const int *>(b);
}

static int compare_with(const void *a, const void *b, void *) {
    return compare(a, b);
}

static const std::vector<Operand> operands = {
    OPERAND(text),     OPERAND(twin),    OPERAND(word),   OPERAND(digits),   OPERAND(path),
    OPERAND(out),      OPERAND(rest),    OPERAND(wide),   OPERAND(number),   OPERAND(numbers),
    OPERAND(fraction), OPERAND(room),    OPERAND(moment), OPERAND(instant),  OPERAND(date),
    OPERAND(status),   OPERAND(signals), OPERAND(polled), OPERAND(resolved),
};

/* ThreadSanitizer counts all that a size or a width allows, so these use all of it. */
static const std::vector<Use> uses = {
    /* Memory */
    USE(memcpy(it.out, it.text, length)),
    USE(memmove(it.out, it.text, length)),
    USE(mempcpy(it.out, it.text, length)),
    USE(memccpy(it.out, it.text, ' ', length)),
    USE(memset(it.out, 'x', length)),
    USE(bzero(it.out, length)),
    USE(explicit_bzero(it.out, length)),
    USE(bcopy(it.text, it.out, length)),
    USE(memcmp(it.text, it.twin, length)),
    USE(memcmp(it.text, it.digits, length)),
    USE(bcmp(it.text, it.twin, length)),
    USE(memchr(it.text, 'w', length)),
    USE(memrchr(it.text, 'h', length)),
    USE(memmem(it.text, length, it.word, 3)),

    /* Strings */
    USE(strlen(it.text)),
    USE(strnlen(it.text, length)),
    USE(strcpy(it.out, it.text)),
    USE(stpcpy(it.out, it.text)),
    USE(strncpy(it.out, it.word, length)),
    USE(strcat(it.out, it.word)),
    USE(strncat(it.out, it.text, 4)),
    USE(free(strdup(it.text))),
    USE(free(strndup(it.text, 6))),
    USE(strcmp(it.text, it.twin)),
    USE(strcmp(it.text, it.digits)),
    USE(strncmp(it.text, it.twin, length)),
    USE(strcasecmp(it.text, it.twin)),
    USE(strncasecmp(it.text, it.twin, length)),
    USE(strcoll(it.text, it.twin)),
    USE(strxfrm(it.out, it.text, length)),
    USE(strchr(it.text, 'w')),
    USE(strchrnul(it.text, 'z')),
    USE(strrchr(it.text, 'l')),
    USE(strstr(it.text, it.word)),
    USE(strcasestr(it.text, it.word)),
    USE(strspn(it.text, it.word)),
    USE(strcspn(it.text, it.word)),
    USE(strpbrk(it.text, it.word)),
    USE(strtok(it.text, " ")),
    USE(strtok_r(it.text, " ", &it.rest)),
    USE(strerror_r(12345, it.out, length)),
    USE(wcslen(it.wide)),
    /* All of it: ThreadSanitizer 14 takes wcscat to write at an earlier place than it does. */
    USE(wcsnlen(it.wide, 6)),
    USE(wcscat(it.wide, L"s")),
    USE(wcsncat(it.wide, L"st", 1)),
    USE(free(wcsdup(it.wide))),
    USE(wcsxfrm(it.wide, L"abc", 4)),
    USE(mbstowcs(it.wide, it.word, 6)),
    USE(wcstombs(it.out, it.wide, length)),
    USE(wcrtomb(it.out, L'x', nullptr)),
    USE(wctomb(it.out, L'x')),
    USE(fnmatch(it.word, it.text, 0)),

    /* Numbers */
    USE(strtol(it.digits, &it.rest, 10)),
    USE(strtoull(it.digits, &it.rest, 10)),
    USE(strtoimax(it.digits, &it.rest, 10)),
    USE(strtod(it.digits, &it.rest)),
    USE(atoi(it.digits)),
    USE(atol(it.digits)),
    USE(frexp(it.fraction, &it.number)),
    USE(frexpl(2.5L, &it.number)),
    USE(modf(2.5, &it.fraction)),
    USE(remquo(7.0, 2.0, &it.number)),
    USE(lgamma_r(2.5, &it.number)),
    USE(sincos(0.5, &it.fraction, &it.fraction)),
    USE(rand_r((unsigned *)&it.number)),
    USE(qsort(it.numbers, 4, sizeof(int), compare)),
    USE(qsort_r(it.numbers, 4, sizeof(int), compare_with, nullptr)),
    USE(bsearch(&it.number, it.numbers, 4, sizeof(int), compare)),

    /* Formats */
    USE(sprintf(it.out, "%s %d", it.word, it.number)),
    USE(snprintf(it.out, length, "%.4s", it.text)),
    USE(snprintf(it.out, length, "ab%n", &it.number)),
    USE(snprintf(it.out, length, it.word, 0)),
    USE(with_list(vsprintf, it.out, "%s", it.text)),
    USE(asprintf(&it.rest, "%s", it.text)),
    USE(printf("%s", it.text)),
    USE(fprintf(own().sink, "%8s", it.word)),
    USE(with_list(vfprintf, own().sink, "%s", it.text)),
    USE(dprintf(own().null, "%s", it.text)),
    USE(sscanf(it.digits, "%d", &it.number)),
    USE(sscanf(it.digits, "%lf", &it.fraction)),
    USE(sscanf(it.text, "%5s", it.out)),
    USE(sscanf(it.text, "%3c%n", it.out, &it.number)),
    USE(sscanf(it.text, "%5[a-z]", it.out)),
    USE(with_list(vsscanf, it.digits, "%d", &it.number)),
    USE(fscanf(own().source, "%5s", it.out)),

    /* Streams */
    USE(puts(it.text)),
    USE(fputs(it.text, own().sink)),
    USE(fwrite(it.text, 1, length, own().sink)),
    USE(fread(it.out, 1, length, own().source)),
    USE(fgets(it.out, length, own().source)),
    USE(getline(&it.rest, &it.room, own().source)),
    USE(fclose(fopen(it.path, "r"))),

    /* Descriptors */
    USE(read(own().zero, it.out, length)),
    USE(read(own().ends[0], it.out, length)),
    USE(pread(own().zero, it.out, length, 0)),
    USE(readv(own().zero, Piece(it.out), 1)),
    USE(preadv(own().zero, Piece(it.out), 1, 0)),
    USE(recv(own().ends[0], it.out, length, 0)),
    USE(recvfrom(own().ends[0], it.out, length, 0, nullptr, nullptr)),
    USE(recvmsg(own().ends[0], Piece(it.out), 0)),
    USE(write(own().null, it.text, length)),
    USE(write(own().ends[0], it.text, length)),
    USE(pwrite(own().null, it.text, length, 0)),
    USE(writev(own().null, Piece(it.text), 1)),
    USE(pwritev(own().null, Piece(it.text), 1, 0)),
    USE(send(own().ends[0], it.text, length, 0)),
    USE(sendto(own().ends[0], it.text, length, 0, nullptr, 0)),
    USE(sendmsg(own().ends[0], Piece(it.text), 0)),
    USE(poll(&it.polled, 1, 0)),
    USE(ioctl(own().ends[0], FIONREAD, &it.number)),
    USE(getsockname(own().ends[0], (sockaddr *)it.out, (socklen_t *)&it.number)),
    USE(getsockopt(own().ends[0], SOL_SOCKET, SO_TYPE, it.numbers, (socklen_t *)&it.number)),

    /* Paths */
    USE(close(open(it.path, O_RDONLY))),
    USE(stat(it.path, &it.status)),
    USE(lstat(it.path, &it.status)),
    USE(fstat(own().null, &it.status)),
    USE(access(it.path, R_OK)),
    USE(opendir(it.path)),
    USE(free(realpath(it.path, nullptr))),
    USE(realpath("/", it.resolved)),
    USE(readlink("/proc/self/cwd", it.out, length)),
    USE(getcwd(it.resolved, sizeof it.resolved)),

    /* The environment */
    USE(getenv(it.word)),
    USE(setenv(it.word, it.text, 1)),
    USE(unsetenv(it.word)),

    /* Time */
    USE(time(&it.moment)),
    USE(gettimeofday((timeval *)&it.instant, nullptr)),
    USE(clock_gettime(CLOCK_MONOTONIC, &it.instant)),
    USE(clock_getres(CLOCK_MONOTONIC, &it.instant)),
    USE(localtime(&it.moment)),
    USE(gmtime(&it.moment)),
    USE(ctime(&it.moment)),
    USE(asctime(&it.date)),
    USE(localtime_r(&it.moment, &it.date)),
    USE(gmtime_r(&it.moment, &it.date)),
    USE(ctime_r(&it.moment, it.out)),
    USE(asctime_r(&it.date, it.out)),
    USE(mktime(&it.date)),
    USE(strftime(it.out, length, "%F", &it.date)),
    USE(strptime(it.digits, "%Y", &it.date)),

    /* The process */
    USE(sigemptyset(&it.signals)),
    USE(sigfillset(&it.signals)),
    USE(sigpending(&it.signals)),
    USE(sigprocmask(SIG_BLOCK, nullptr, &it.signals)),
    USE(pthread_sigmask(SIG_BLOCK, &it.signals, nullptr)),
    USE(pthread_getname_np(pthread_self(), it.out, 16)),
    USE(prctl(PR_GET_NAME, it.out)),
    USE(sched_getaffinity(0, sizeof it.signals, (cpu_set_t *)&it.signals)),
    USE(getitimer(ITIMER_REAL, (itimerval *)&it.status)),
    USE(getresuid((uid_t *)&it.number, (uid_t *)it.numbers, (uid_t *)it.numbers)),
    USE(getrandom(it.out, length, 0)),
    USE(posix_memalign((void **)&it.rest, 64, it.room)),
    USE(confstr(_CS_PATH, it.out, length)),
    USE(inet_ntop(AF_INET, &it.number, it.out, 16)),
    USE(inet_pton(AF_INET, "10.1.2.3", &it.number)),
};

int main(int argc, char **argv) {
    return run_pairs({operands, uses, [] { return std::make_shared<Operands>(); }}, argc, argv);
}
