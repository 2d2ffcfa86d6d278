// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/programs/events.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "common/util/buffer.h"
#include "common/util/clock.h"

// Each CPU has a period of its own, and none is a round number. So the samples keep step neither
// with a program nor with each other.
#define PERIOD_MIN_NS 1.04e9
#define PERIOD_SPREAD_NS 0.12e9
#define GOLDEN_SHARE 0.6180339887

// The start of a program takes about 1 KiB of it.
#define RING_BYTES (64 * KIB)

// Enough to get past the C library's wrapper of a system call.
#define STACK_WORDS 24

// A CPU that has been offline loses its clock for good.
#define SILENCE_MS (30 * SECOND_MS)

#if defined(__x86_64__)
#include <asm/perf_regs.h>
#define REGISTERS (UINT64_C(1) << PERF_REG_X86_IP)
#elif defined(__aarch64__)
#include <asm/perf_regs.h>
#define REGISTERS (UINT64_C(1) << PERF_REG_ARM64_LR | UINT64_C(1) << PERF_REG_ARM64_PC)
#else
#define REGISTERS UINT64_C(0)
#endif

// Arm signs return addresses in their top bits.
#define ADDRESS_MASK ((UINT64_C(1) << 48) - 1)

struct ring {
    int fd;
    struct perf_event_mmap_page *page; // NULL while the CPU is offline
    uint64_t checked_head;
};

// A record that has been copied out of a ring.
struct place {
    uint64_t time_ns;
    size_t offset;
    uint32_t cpu;
};

struct events {
    int epoll_fd, wake_fd;
    int64_t checked_ms;
    struct buffer records, places;
    uint32_t cpu_count;
    struct ring rings[];
};

static double period_ns(uint32_t cpu)
{
    return PERIOD_MIN_NS + PERIOD_SPREAD_NS * fmod(GOLDEN_SHARE * (cpu + 1), 1);
}

static size_t mapped_bytes(void)
{
    return (size_t)getpagesize() + MAX(RING_BYTES, (size_t)getpagesize());
}

static void close_ring(struct ring *ring)
{
    if (ring->page)
        munmap(ring->page, mapped_bytes());
    if (ring->fd >= 0)
        close(ring->fd);
    *ring = (struct ring){.fd = -1};
}

static bool open_ring(struct events *events, uint32_t cpu)
{
    struct perf_event_attr clock = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof clock,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = (uint64_t)period_ns(cpu),
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                       (REGISTERS ? PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER : 0),
        .sample_regs_user = REGISTERS,
        .sample_stack_user = STACK_WORDS * sizeof(uint64_t),
        .mmap = true,
        .comm = true,
        .comm_exec = true,
        .task = true,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
        .watermark = true,
        .wakeup_watermark = RING_BYTES / 4,
    };
    struct ring *ring = &events->rings[cpu];

    ring->fd = (int)syscall(SYS_perf_event_open, &clock, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    void *page = ring->fd < 0
                     ? MAP_FAILED
                     : mmap(NULL, mapped_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
    ring->page = page == MAP_FAILED ? NULL : page;
    if (ring->page && epoll_ctl(events->epoll_fd, EPOLL_CTL_ADD, ring->fd,
                                &(struct epoll_event){.events = EPOLLIN | EPOLLET}) == 0)
        return true;
    int error = errno;
    close_ring(ring);
    errno = error;
    return false;
}

struct events *events_open(struct failure *failure)
{
    size_t count = (size_t)MAX(sysconf(_SC_NPROCESSORS_CONF), 1);
    struct events *events = calloc(1, sizeof *events + count * sizeof *events->rings);

    if (!events) {
        failure_describe(failure, "the node is out of memory");
        return NULL;
    }
    events->checked_ms = monotonic_ms();
    events->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    events->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    bool is_open = epoll_ctl(events->epoll_fd, EPOLL_CTL_ADD, events->wake_fd,
                             &(struct epoll_event){.events = EPOLLIN | EPOLLET}) == 0;
    // ENODEV is for a CPU that is offline.
    while (is_open && events->cpu_count < count)
        is_open = open_ring(events, events->cpu_count++) || errno == ENODEV;
    if (is_open)
        return events;
    failure_describe(failure, "the kernel refuses perf_event_open: %m");
    events_close(events);
    return NULL;
}

void events_close(struct events *events)
{
    for (uint32_t cpu = 0; cpu < events->cpu_count; cpu++)
        close_ring(&events->rings[cpu]);
    close(events->epoll_fd);
    close(events->wake_fd);
    buffer_free(&events->records);
    buffer_free(&events->places);
    free(events);
}

void events_wait(const struct events *events, int64_t deadline)
{
    struct epoll_event ready[64];

    epoll_wait(events->epoll_fd, ready, LENGTH(ready), ms_until(deadline));
}

void events_wake(const struct events *events)
{
    eventfd_write(events->wake_fd, 1);
}

// Records are whole words, so a word never wraps around the ring's end.
static uint64_t word_at(const struct perf_event_mmap_page *page, uint64_t position)
{
    const uint64_t *words = (const void *)((const char *)page + page->data_offset);

    return words[(position & (page->data_size - 1)) / sizeof *words];
}

static struct perf_event_header header_of(uint64_t word)
{
    struct perf_event_header header;

    memcpy(&header, &word, sizeof header);
    return header;
}

// Copies the records up to that time. What led to a record is in its ring by then, on whichever
// CPU, so the rings can be read one after the other. Returns false if some had to be dropped.
static bool collect(struct events *events, uint32_t cpu, uint64_t until_ns)
{
    struct perf_event_mmap_page *page = events->rings[cpu].page;
    uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE), tail = page->data_tail;
    bool is_whole = true;

    while (is_whole && tail < head) {
        const struct perf_event_header header = header_of(word_at(page, tail));
        size_t time_at = header.type == PERF_RECORD_SAMPLE ? 24 : header.size - sizeof(uint64_t);
        const struct place place = {word_at(page, tail + time_at), events->records.size, cpu};
        if (place.time_ns > until_ns)
            break;
        uint64_t *copy = (uint64_t *)buffer_extend(&events->records, header.size);
        is_whole = copy && header.size > 0;
        for (size_t i = 0; is_whole && i < header.size / sizeof *copy; i++)
            copy[i] = word_at(page, tail + i * sizeof *copy);
        is_whole = is_whole && buffer_append(&events->places, &place, sizeof place) == 0;
        tail += header.size;
    }
    __atomic_store_n(&page->data_tail, is_whole ? tail : head, __ATOMIC_RELEASE);
    return is_whole;
}

// After the time: the kind of the process's registers, those registers, and the stack as its size,
// its words and how many bytes of them are real.
static size_t read_addresses(const uint64_t *words, uint64_t *addresses)
{
    size_t count = (size_t)__builtin_popcountll(REGISTERS);
    uint64_t abi = count > 0 ? *words++ : PERF_SAMPLE_REGS_ABI_NONE;

    if (abi == PERF_SAMPLE_REGS_ABI_NONE)
        return 0;
    // The program counter has the highest number.
    for (size_t i = 0; i < count; i++)
        addresses[count - 1 - i] = words[i];
    words += count;

    size_t stacked = *words++ / sizeof *words;
    size_t real =
        stacked > 0 && abi == PERF_SAMPLE_REGS_ABI_64 ? words[stacked] / sizeof *words : 0;
    for (size_t i = 0; i < MIN(real, STACK_WORDS); i++)
        addresses[count++] = words[i] & ADDRESS_MASK;
    return count;
}

// The layouts are in perf_event_open(2). Returns false for a record that tells nothing.
static bool read_record(const uint64_t *words, uint64_t *addresses, struct event *event)
{
    const struct perf_event_header header = header_of(words[0]);
    uint32_t ids[4];

    memcpy(ids, words + (header.type == PERF_RECORD_SAMPLE ? 2 : 1), sizeof ids);
    event->pid = (pid_t)ids[0];
    switch (header.type) {
    case PERF_RECORD_SAMPLE:
        event->kind = EVENT_SAMPLE;
        event->is_in_kernel =
            (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
        event->addresses = addresses;
        addresses[0] = words[1];
        event->address_count = MAX(read_addresses(words + 4, addresses), !event->is_in_kernel);
        return event->pid > 0;
    case PERF_RECORD_MMAP:
        event->kind = EVENT_MAP;
        event->start = words[2];
        event->end = words[2] + words[3];
        event->name = (const char *)(words + 5);
        return true;
    case PERF_RECORD_COMM:
        event->kind = EVENT_EXEC;
        event->name = (const char *)(words + 2);
        return header.misc & PERF_RECORD_MISC_COMM_EXEC;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        event->kind = header.type == PERF_RECORD_FORK ? EVENT_FORK : EVENT_EXIT;
        event->parent = (pid_t)ids[1];
        return ids[0] == ids[2];
    default:
        event->kind = EVENT_LOSS;
        return header.type == PERF_RECORD_LOST;
    }
}

static int by_time(const void *left, const void *right)
{
    const struct place *a = left, *b = right;

    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns)
                                    : COMPARE(a->offset, b->offset);
}

// An idle CPU is sampled too, so only a dead clock is silent. Returns whether one came back.
static bool revive(struct events *events)
{
    bool has_revived = false;

    if (monotonic_ms() - events->checked_ms < SILENCE_MS)
        return false;
    events->checked_ms = monotonic_ms();
    for (uint32_t cpu = 0; cpu < events->cpu_count; cpu++) {
        struct ring *ring = &events->rings[cpu];
        if (ring->page && ring->page->data_tail != ring->checked_head) {
            ring->checked_head = ring->page->data_tail;
        } else {
            close_ring(ring);
            has_revived |= open_ring(events, cpu);
        }
    }
    return has_revived;
}

void events_drain(struct events *events, void (*take)(void *context, const struct event *),
                  void *context)
{
    struct timespec now = {0};
    bool is_whole = true;

    clock_gettime(CLOCK_MONOTONIC, &now);
    events->records.size = events->places.size = 0;
    for (uint32_t cpu = 0; cpu < events->cpu_count; cpu++)
        if (events->rings[cpu].page)
            is_whole &=
                collect(events, cpu, (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec);

    struct place *places = (struct place *)events->places.bytes;
    size_t count = events->places.size / sizeof *places;
    if (count > 0)
        qsort(places, count, sizeof *places, by_time);
    for (const struct place *place = places; count-- > 0; place++) {
        uint64_t addresses[2 + STACK_WORDS];
        struct event event = {.time_ms = (int64_t)(place->time_ns / 1000000)};
        if (!read_record((const uint64_t *)(events->records.bytes + place->offset), addresses,
                         &event))
            continue;
        event.ms = event.kind == EVENT_SAMPLE ? (uint32_t)(period_ns(place->cpu) / 1e6 + 0.5) : 0;
        take(context, &event);
    }
    if (revive(events) || !is_whole)
        take(context, &(struct event){.kind = EVENT_LOSS});
}
