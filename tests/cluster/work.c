// SPDX-License-Identifier: GPL-2.0-or-later
// A workload whose true use is known. It does what its arguments say, in order:
//
//   hold MIB     allocate, touch and keep        free         give all of that back
//   spin SECONDS burn that much CPU time         sleep SECONDS
//   fork N       go on in N children too; the parent waits for them at its end
//   read         read all that is held           detach       go on in an orphan's own session
//   mark FILE    create the file                 await FILE   wait until it exists
//   threads N    spin in N threads from now on   name NAME    as ps shows it
//   map FILE     hold the file's pages           crowd N      keep N idle children until the end
//   scan         touch all that is mapped        storm N      the same, and print how many it got
//   huge MIB     hold it from the hugetlb pool   lazy MIB     hold, and give back with MADV_FREE
//   pipes MIB    keep that much in pipes         tables MIB   make that much of page tables
//   tally FILE   from now on, keep this process's CPU time in FILE.PID, in seconds
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGE_BYTES 4096
#define AWAIT_SECONDS 240
#define THREADS_MAX 64

static volatile char *held;
static size_t held_bytes;
static const char *tally_prefix;
static int spinning_threads = 1;
static int crowd_leash = -1; // the crowd ends when this closes

static double cpu_seconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

// Fixed width and one write, so that a kill at any moment leaves a whole number.
static void write_tally(void)
{
    char path[PATH_MAX];

    if (!tally_prefix)
        return;
    snprintf(path, sizeof path, "%s.%d", tally_prefix, getpid());
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
    if (fd < 0 || dprintf(fd, "%10.3f\n", cpu_seconds()) < 0)
        err(1, "%s", path);
    close(fd);
}

static double number(const char *text)
{
    return strtod(text, NULL);
}

static void tally(const char *prefix)
{
    tally_prefix = prefix;
}

static void hold_with(const char *mib, int flags)
{
    held_bytes = (size_t)number(mib) << 20;
    held =
        mmap(NULL, held_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    if (held == MAP_FAILED)
        err(1, "hold");
    for (size_t i = 0; i < held_bytes; i += PAGE_BYTES)
        held[i] = 1;
}

static void hold(const char *mib)
{
    hold_with(mib, 0);
}

static void hold_huge(const char *mib)
{
    hold_with(mib, MAP_HUGETLB);
}

static void free_lazily(const char *mib)
{
    hold(mib);
    if (madvise((void *)held, held_bytes, MADV_FREE) < 0)
        err(1, "lazy");
}

// Reading maps the page of zeroes, which costs only the table that points to it.
static void make_tables(const char *mib)
{
    const size_t table_spans = 2 << 20,
                 bytes = ((size_t)number(mib) << 20) / PAGE_BYTES * table_spans;
    volatile char *space =
        mmap(NULL, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (space == MAP_FAILED || madvise((void *)space, bytes, MADV_NOHUGEPAGE) < 0)
        err(1, "tables");
    for (size_t i = 0; i < bytes; i += table_spans)
        (void)space[i];
}

static void fill_pipes(const char *mib)
{
    static char zeroes[1 << 20];
    int ends[2];

    for (int i = 0; i < (int)number(mib); i++)
        if (pipe(ends) < 0 || fcntl(ends[1], F_SETPIPE_SZ, sizeof zeroes) < 0 ||
            write(ends[1], zeroes, sizeof zeroes) < 0)
            err(1, "pipes");
}

static void release(const char *none)
{
    (void)none;
    munmap((void *)held, held_bytes);
}

static void read_held(const char *none)
{
    (void)none;
    for (size_t i = 0; i < held_bytes; i += PAGE_BYTES)
        if (held[i] != 1)
            errx(1, "memory changed");
}

static void map_file(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    held_bytes = (size_t)lseek(fd, 0, SEEK_END);
    held = mmap(NULL, held_bytes, PROT_READ, MAP_SHARED, fd, 0);
    if (held == MAP_FAILED)
        err(1, "%s", path);
}

static void scan_held(const char *none)
{
    (void)none;
    for (size_t i = 0; i < held_bytes; i += PAGE_BYTES)
        (void)held[i];
}

static void *spin_until(void *until)
{
    while (cpu_seconds() < *(const double *)until) {
        for (volatile int i = 0; i < 2000000; i++)
            continue;
        write_tally();
    }
    return NULL;
}

static void spin(const char *seconds)
{
    double until = cpu_seconds() + number(seconds);
    pthread_t others[THREADS_MAX];
    int count = 0;

    for (; count < spinning_threads - 1 && count < THREADS_MAX; count++)
        if (pthread_create(&others[count], NULL, spin_until, &until) != 0)
            errx(1, "cannot start a thread");
    spin_until(&until);
    while (count > 0)
        pthread_join(others[--count], NULL);
}

static void use_threads(const char *count)
{
    spinning_threads = (int)number(count);
}

static void rename_self(const char *name)
{
    prctl(PR_SET_NAME, name);
}

// Returns how many children the limits allowed.
static int gather_crowd(int wanted)
{
    int leash[2], count = 0;
    char none;

    if (pipe(leash) < 0)
        err(1, "pipe");
    for (pid_t child; count < wanted && (child = fork()) >= 0; count++) {
        if (child == 0) {
            close(leash[1]);
            _exit((int)read(leash[0], &none, 1));
        }
    }
    crowd_leash = leash[1];
    return count;
}

static void crowd(const char *count)
{
    gather_crowd((int)number(count));
}

static void storm(const char *count)
{
    printf("%d children\n", gather_crowd((int)number(count)));
}

static void pause_for(const char *seconds)
{
    usleep((useconds_t)(number(seconds) * 1e6));
}

static void fork_children(const char *count)
{
    for (int i = 0; i < (int)number(count) && fork() != 0; i++)
        continue;
}

static void detach(const char *none)
{
    (void)none;
    if (fork() != 0) {
        write_tally();
        _exit(0);
    }
    setsid();
}

static void mark(const char *path)
{
    if (close(open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644)) < 0)
        err(1, "%s", path);
}

static void await_file(const char *path)
{
    for (int tenths = 0; access(path, F_OK) < 0; tenths++) {
        if (tenths > 10 * AWAIT_SECONDS)
            errx(1, "%s never came", path);
        usleep(100000);
    }
}

static const struct action {
    const char *name;
    bool takes_argument;
    void (*run)(const char *argument);
} actions[] = {
    {"hold", true, hold},          {"free", false, release},       {"read", false, read_held},
    {"spin", true, spin},          {"sleep", true, pause_for},     {"fork", true, fork_children},
    {"detach", false, detach},     {"mark", true, mark},           {"await", true, await_file},
    {"tally", true, tally},        {"threads", true, use_threads}, {"name", true, rename_self},
    {"storm", true, storm},        {"map", true, map_file},        {"crowd", true, crowd},
    {"scan", false, scan_held},    {"lazy", true, free_lazily},    {"huge", true, hold_huge},
    {"tables", true, make_tables}, {"pipes", true, fill_pipes},    {NULL, false, NULL},
};

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        const struct action *action = actions;
        while (action->name && strcmp(action->name, argv[i]) != 0)
            action++;
        if (!action->name || (action->takes_argument && ++i == argc))
            errx(2, "bad arguments");
        action->run(argv[i]);
    }
    if (crowd_leash >= 0)
        close(crowd_leash);
    while (wait(NULL) > 0)
        continue;
    write_tally();
    return 0;
}
