// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/sources/process_memory.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/util/clock.h"
#include "common/util/timed_call.h"
#include "plugins/spank/sources/kernel_file.h"

// A smaller address space holds too little to be worth a read, and fewer resident pages of files
// are only libraries.
#define LARGE_BYTES (32 * MIB)
#define MAPPING_MIN_BYTES MIB

// Huge pages and page tables grow without moving the sizes. So there is also a look after a quarter
// of the step's age, or after this.
#define LOOK_AGAIN_MS MINUTE_MS

#define COUNTING_WAIT_MS 200
#define MAPPERS_MAX 256
#define MAPPINGS_MAX 2048

// A timed call's data.
struct mappers {
    const char *root;
    size_t count;
    struct mapper {
        int32_t pid;
        uint64_t resident; // its pages of files
    } list[MAPPERS_MAX];
    uint64_t total;

    size_t seen_count;
    struct mapping {
        uint64_t offset, major, minor, inode;
    } seen[MAPPINGS_MAX];
};

// A line of /proc/PID/maps is "START-END rwxp OFFSET MAJOR:MINOR INODE PATH". Returns the mapping's
// length, or 0 unless it is of a file on storage.
static uint64_t parse_mapping(char *line, struct mapping *mapping)
{
    static const char *const not_files[] = {"/dev/", "/SYSV", "/memfd:", "/anon_hugepage"};
    const char *path = strchr(line, '/');
    char *cursor = line;

    for (size_t i = 0; path && i < LENGTH(not_files); i++)
        if (strncmp(path, not_files[i], strlen(not_files[i])) == 0)
            return 0;
    uint64_t start = strtoull(cursor, &cursor, 16);
    uint64_t end = *cursor == '-' ? strtoull(cursor + 1, &cursor, 16) : 0;
    if (!path || !(cursor = strchr(cursor + 1, ' ')))
        return 0;
    mapping->offset = strtoull(cursor, &cursor, 16);
    mapping->major = strtoull(cursor, &cursor, 16);
    mapping->minor = strtoull(cursor + (*cursor == ':'), &cursor, 16);
    mapping->inode = strtoull(cursor, NULL, 10);
    return less_or_0(end, start);
}

static bool is_new(struct mappers *mappers, const struct mapping *mapping)
{
    for (size_t i = 0; i < mappers->seen_count; i++)
        if (memcmp(&mappers->seen[i], mapping, sizeof *mapping) == 0)
            return false;
    if (mappers->seen_count < MAPPINGS_MAX)
        mappers->seen[mappers->seen_count++] = *mapping;
    return true;
}

// The length of a process's mappings that none before it had.
static uint64_t new_bytes(struct mappers *mappers, int32_t pid)
{
    char path[PATH_MAX], *line = NULL;
    size_t capacity = 0;
    uint64_t sum = 0;

    snprintf(path, sizeof path, "%s/proc/%d/maps", mappers->root, pid);
    FILE *maps = fopen(path, "re");
    while (maps && getline(&line, &capacity, maps) > 0) {
        struct mapping mapping;
        uint64_t length = parse_mapping(line, &mapping);
        if (length >= MAPPING_MIN_BYTES && is_new(mappers, &mapping))
            sum += length;
    }
    if (maps)
        fclose(maps);
    free(line);
    return sum;
}

static int larger_first(const void *left, const void *right)
{
    return COMPARE(((const struct mapper *)right)->resident,
                   ((const struct mapper *)left)->resident);
}

// Ranks that map the same file share its pages, and those with files of their own add up. Reading a
// process's map takes its lock, which a file system can hold for ever.
static void count_files(void *data)
{
    struct mappers *mappers = data;

    qsort(mappers->list, mappers->count, sizeof *mappers->list, larger_first);
    for (size_t i = 0; i < mappers->count; i++) {
        uint64_t length = new_bytes(mappers, mappers->list[i].pid);
        mappers->total += MIN(mappers->list[i].resident, length);
    }
}

static void take_count(struct process_memory *memory, int64_t deadline)
{
    const struct mappers *mappers = timed_call_wait(memory->counting, deadline);

    if (mappers) {
        memory->mapped = MAX(memory->mapped, mappers->total);
        process_memory_close(memory);
    }
}

// Returns the process's resident pages of files.
static uint64_t add_status(struct process_memory *memory, const char *root, int32_t pid)
{
    char path[PATH_MAX], status[16 * KIB]; // the list of groups comes first, and can be long

    snprintf(path, sizeof path, "%s/proc/%d/status", root, pid);
    kernel_file_read(AT_FDCWD, path, status, sizeof status);
    memory->page_tables += kernel_file_number_or_0(status, "VmPTE") * KIB;
    memory->hugetlb += kernel_file_number_or_0(status, "HugetlbPages") * KIB;
    return kernel_file_number_or_0(status, "RssFile") * KIB;
}

static void look(struct process_memory *memory, const char *root, const struct process *processes,
                 size_t count)
{
    struct mapper list[MAPPERS_MAX];
    size_t listed = 0;
    uint64_t sum = 0;

    memory->page_tables = memory->hugetlb = 0;
    for (const struct process *process = processes; process < processes + count; process++) {
        uint64_t files =
            process->virtual_bytes >= LARGE_BYTES ? add_status(memory, root, process->pid) : 0;
        memory->mapped = MAX(memory->mapped, files);
        if (files >= LARGE_BYTES && listed < MAPPERS_MAX) {
            list[listed++] = (struct mapper){process->pid, files};
            sum += files;
        }
    }

    struct mappers *mappers =
        sum > memory->mapped && !memory->counting ? calloc(1, sizeof *mappers) : NULL;
    if (!mappers)
        return;
    mappers->root = root;
    mappers->count = listed;
    memcpy(mappers->list, list, listed * sizeof *list);
    memory->counting = timed_call_start(count_files, free, mappers);
    take_count(memory, monotonic_ms() + COUNTING_WAIT_MS);
}

static bool has_moved(uint64_t before, uint64_t now)
{
    return MAX(before, now) - MIN(before, now) > LARGE_BYTES / 4 + before / 20;
}

void process_memory_update(struct process_memory *memory, const char *root,
                           const struct process *processes, size_t count, int64_t now_ms)
{
    uint64_t resident = 0, virtual = 0;

    take_count(memory, 0);
    for (size_t i = 0; i < count; i++) {
        resident += processes[i].resident_bytes;
        virtual += processes[i].virtual_bytes;
    }
    memory->first_ms = memory->first_ms ? memory->first_ms : now_ms;
    if (!has_moved(memory->resident, resident) && !has_moved(memory->virtual, virtual) &&
        now_ms - memory->read_ms < MIN((now_ms - memory->first_ms) / 4, LOOK_AGAIN_MS))
        return;
    memory->read_ms = now_ms;
    memory->resident = resident;
    memory->virtual = virtual;
    look(memory, root, processes, count);
}

void process_memory_close(struct process_memory *memory)
{
    timed_call_release(memory->counting);
    memory->counting = NULL;
}
