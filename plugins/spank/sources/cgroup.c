// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/sources/cgroup.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plugins/spank/sources/kernel_file.h"

#define TEXT_BYTES (4 * KIB)

// memory.current and memory.stat are kept in batches for each CPU, and differ by up to this.
#define BATCHES_BYTES (32 * MIB)

#define OF_ANY (OF_JOB | OF_STEP | OF_TASK)

// These tables hold no pointers, since a job is charged for each page that is relocated.
struct file_name {
    char name[28];
    unsigned levels; // where it is read
};

// On v2 a job's cgroup is also charged for every slurmstepd. So what slurmstepd would add to is
// read from the steps, and they are added up instead.
static const struct {
    enum controller controller;
    struct file_name v1, v2;
} files[FILE_COUNT] = {
    [FILE_CPU] = {CONTROLLER_CPU, {"cpuacct.usage", OF_ANY}, {"cpu.stat", OF_STEP | OF_TASK}},
    [FILE_CPU_SPLIT] = {CONTROLLER_CPU, .v1 = {"cpuacct.stat", OF_JOB | OF_STEP}},
    [FILE_CPU_PRESSURE] = {CONTROLLER_CPU, .v2 = {"cpu.pressure", OF_JOB}},
    [FILE_MEMORY_PRESSURE] = {CONTROLLER_CPU, .v2 = {"memory.pressure", OF_JOB}},
    [FILE_IO_PRESSURE] = {CONTROLLER_CPU, .v2 = {"io.pressure", OF_JOB}},
    [FILE_MEMORY_MARK] = {CONTROLLER_MEMORY,
                          {"memory.max_usage_in_bytes", OF_ANY},
                          {"memory.peak", OF_ANY}},
    [FILE_MEMORY_STAT] = {CONTROLLER_MEMORY, {"memory.stat", OF_ANY}, {"memory.stat", OF_ANY}},
    [FILE_CHARGED_BEFORE] = {CONTROLLER_MEMORY, .v2 = {"memory.current", OF_JOB}},
    [FILE_CHARGED_AFTER] = {CONTROLLER_MEMORY, .v2 = {"memory.current", OF_JOB}},
    [FILE_MEMORY_EVENTS] = {CONTROLLER_MEMORY,
                            {"memory.oom_control", OF_STEP | OF_TASK},
                            {"memory.events", OF_JOB | OF_STEP}},
    [FILE_MEMORY_LIMIT_HITS] = {CONTROLLER_MEMORY, .v1 = {"memory.failcnt", OF_JOB | OF_STEP}},
    [FILE_SWAP_LIMIT_HITS] = {CONTROLLER_MEMORY, .v1 = {"memory.memsw.failcnt", OF_JOB | OF_STEP}},
    [FILE_SWAP] = {CONTROLLER_MEMORY, .v2 = {"memory.swap.current", OF_ANY}},
    [FILE_KERNEL_MEMORY] = {CONTROLLER_MEMORY, .v1 = {"memory.kmem.usage_in_bytes", OF_ANY}},
    [FILE_NODE_FAULTS] = {CONTROLLER_MEMORY, .v1 = {"/proc/vmstat", OF_JOB | OF_STEP}},
};

enum unit { AS_IS, NANOSECONDS, TICKS, PRESSURE };

// Metrics that are one number in one file. An empty key is a file that holds only the number. CPU
// time comes first.
struct figure {
    enum metric metric;
    enum cgroup_file file;
    char key[32];
    enum unit unit;
    unsigned levels;
};

static const struct figure v1_figures[] = {
    {METRIC_CPU, FILE_CPU, "", NANOSECONDS, OF_ANY},
    {METRIC_CPU_USER, FILE_CPU_SPLIT, "user", TICKS, OF_ANY},
    {METRIC_CPU_SYSTEM, FILE_CPU_SPLIT, "system", TICKS, OF_ANY},
    {METRIC_OOM_KILLS, FILE_MEMORY_EVENTS, "oom_kill", AS_IS, OF_ANY},
    {METRIC_SWAP, FILE_MEMORY_STAT, "total_swap", AS_IS, OF_JOB},
    {METRIC_MAPPED, FILE_MEMORY_STAT, "total_mapped_file", AS_IS, OF_JOB},
    {METRIC_MINOR_FAULTS, FILE_MEMORY_STAT, "total_pgfault", AS_IS, OF_JOB},
    {METRIC_MAJOR_FAULTS, FILE_MEMORY_STAT, "total_pgmajfault", AS_IS, OF_JOB},
    {METRIC_REFAULTS, FILE_MEMORY_STAT, "total_workingset_refault_file", AS_IS, OF_JOB},
};

static const struct figure v2_figures[] = {
    {METRIC_CPU, FILE_CPU, "usage_usec", AS_IS, OF_ANY},
    {METRIC_CPU_USER, FILE_CPU, "user_usec", AS_IS, OF_STEP},
    {METRIC_CPU_SYSTEM, FILE_CPU, "system_usec", AS_IS, OF_STEP},
    {METRIC_CPU_STALL, FILE_CPU_PRESSURE, "some", PRESSURE, OF_JOB},
    {METRIC_CPU_TAKEN, FILE_CPU_PRESSURE, "full", PRESSURE, OF_JOB}, // since Linux 5.13
    {METRIC_MEMORY_STALL, FILE_MEMORY_PRESSURE, "some", PRESSURE, OF_JOB},
    {METRIC_IO_STALL, FILE_IO_PRESSURE, "some", PRESSURE, OF_JOB},
    {METRIC_OOM_KILLS, FILE_MEMORY_EVENTS, "oom_kill", AS_IS, OF_ANY},
    {METRIC_SWAP, FILE_SWAP, "", AS_IS, OF_JOB},
    {METRIC_MAPPED, FILE_MEMORY_STAT, "file_mapped", AS_IS, OF_JOB},
    {METRIC_MINOR_FAULTS, FILE_MEMORY_STAT, "pgfault", AS_IS, OF_STEP},
    {METRIC_MAJOR_FAULTS, FILE_MEMORY_STAT, "pgmajfault", AS_IS, OF_STEP},
    {METRIC_REFAULTS, FILE_MEMORY_STAT, "workingset_refault", AS_IS, OF_JOB}, // until Linux 5.8
    {METRIC_REFAULTS, FILE_MEMORY_STAT, "workingset_refault_file", AS_IS, OF_JOB},
};

// The texts lie end to end, since the job pays for each page of the sampler's stack.
struct texts {
    const struct cgroup *cgroup;
    char *bytes;
    size_t size, used;
    const char *of[FILE_COUNT];
};

static uint64_t huge_page_size(void)
{
    char text[32];
    kernel_file_read(AT_FDCWD, "/sys/kernel/mm/transparent_hugepage/hpage_pmd_size", text,
                     sizeof text);
    return MAX(kernel_file_number_or_0(text, ""), 2 * MIB);
}

// NULL if it is not read there.
static const char *name_of(enum cgroup_file file, bool is_v2, enum cgroup_level level)
{
    const struct file_name *name = is_v2 ? &files[file].v2 : &files[file].v1;
    return name->levels & level ? name->name : NULL;
}

static void close_all(int *fds, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (fds[i] >= 0)
            close(fds[i]);
        fds[i] = -1;
    }
}

// memory.current is needed only where memory.stat has no total of kernel memory: before Linux 5.18.
static void close_needless(struct cgroup *cgroup)
{
    char stat[TEXT_BYTES];

    if (cgroup->fds[FILE_CHARGED_BEFORE] >= 0 &&
        kernel_file_reread(cgroup->fds[FILE_MEMORY_STAT], stat, sizeof stat) &&
        kernel_file_number(stat, "kernel", &(uint64_t){0})) {
        close_all(&cgroup->fds[FILE_CHARGED_BEFORE], 1);
        close_all(&cgroup->fds[FILE_CHARGED_AFTER], 1);
    }
}

void cgroup_open(struct cgroup *cgroup, const struct cgroup_tree *tree, enum cgroup_level level,
                 const char *branch)
{
    *cgroup =
        (struct cgroup){.is_v2 = tree->is_v2, .level = level, .huge_page_bytes = huge_page_size()};
    for (size_t file = 0; file < FILES_MAX; file++)
        cgroup->fds[file] = -1;
    for (enum controller c = 0; c < CONTROLLER_COUNT; c++) {
        char path[2 * PATH_MAX];
        struct stat status;
        snprintf(path, sizeof path, "%s/%s", tree->job_dirs[c], branch);
        int dir = *tree->job_dirs[c] ? open(path, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;

        if (dir >= 0 && fstat(dir, &status) == 0)
            cgroup->inodes[c] = status.st_ino;
        for (enum cgroup_file file = 0; file < FILE_COUNT; file++) {
            const char *name = name_of(file, tree->is_v2, level);
            if (files[file].controller == c)
                cgroup->fds[file] = dir >= 0 && name ? openat(dir, name, O_RDONLY | O_CLOEXEC) : -1;
        }
        cgroup->dir_fds[c] = dir;
    }
    close_needless(cgroup);
}

void cgroup_close_files(struct cgroup *cgroup)
{
    close_all(cgroup->fds, FILES_MAX);
}

void cgroup_close(struct cgroup *cgroup)
{
    cgroup_close_files(cgroup);
    close_all(cgroup->dir_fds, CONTROLLER_COUNT);
}

// `huge` is the text that counts the faults which brought in a huge page.
static void count_faulted(const struct texts *texts, const char *key, const char *huge,
                          struct memory_reading *memory)
{
    uint64_t faults, huge_faults;

    memory->has_faulted = kernel_file_number(texts->of[FILE_MEMORY_STAT], key, &faults) &&
                          kernel_file_number(huge, "thp_fault_alloc", &huge_faults);
    if (memory->has_faulted)
        memory->faulted = faults * (uint64_t)getpagesize() +
                          (huge_faults + kernel_file_number_or_0(huge, "thp_collapse_alloc")) *
                              texts->cgroup->huge_page_bytes;
}

// What memory.stat calls these, which differs between v1 and v2.
struct list_keys {
    const char *anon, *file, *shared, *unevictable, *anon_lists[2], *file_lists[2];
};

// A page that is given back with MADV_FREE still counts as anonymous, but moves to the lists of
// files. So it is missing from the first lists, and too many on the second.
static uint64_t lazily_freed(const char *stat, const struct list_keys *keys)
{
    uint64_t shared = kernel_file_number_or_0(stat, keys->shared);
    uint64_t on_anon_lists = kernel_file_number_or_0(stat, keys->unevictable), on_file_lists = 0;

    for (size_t i = 0; i < LENGTH(keys->anon_lists); i++) {
        on_anon_lists += kernel_file_number_or_0(stat, keys->anon_lists[i]);
        on_file_lists += kernel_file_number_or_0(stat, keys->file_lists[i]);
    }
    uint64_t anon = kernel_file_number_or_0(stat, keys->anon);
    return MIN(MIN(anon, less_or_0(anon + shared, on_anon_lists)),
               less_or_0(on_file_lists + shared, kernel_file_number_or_0(stat, keys->file)));
}

// Kernel memory that cannot be reclaimed. No item lists the pages of pipes or of a driver, so those
// show only in a total.
static uint64_t kernel_need_v2(const struct texts *texts)
{
    static const char *const items[] = {"kernel_stack", "pagetables", "percpu", "vmalloc",
                                        "slab_unreclaimable"};
    static const char *const others[] = {"anon", "file", "sock", "swapcached"};
    const char *stat = texts->of[FILE_MEMORY_STAT];
    uint64_t listed = 0, total;
    uint64_t spare = kernel_file_number_or_0(stat, "slab_reclaimable") +
                     kernel_file_number_or_0(stat, "zswap"); // which counts as swap

    for (size_t i = 0; i < LENGTH(items); i++)
        listed += kernel_file_number_or_0(stat, items[i]);
    if (kernel_file_number(stat, "kernel", &total))
        return MAX(listed, less_or_0(total, spare));

    // The lower of two, or cache that comes or goes meanwhile would pass for the kernel's.
    total = MIN(kernel_file_number_or_0(texts->of[FILE_CHARGED_BEFORE], ""),
                kernel_file_number_or_0(texts->of[FILE_CHARGED_AFTER], ""));
    for (size_t i = 0; i < LENGTH(others); i++)
        spare += kernel_file_number_or_0(stat, others[i]);
    return less_or_0(total, spare) > listed + BATCHES_BYTES ? total - spare : listed;
}

static bool read_memory_v2(const struct texts *texts, struct memory_reading *memory)
{
    static const struct list_keys keys = {"anon",
                                          "file",
                                          "shmem",
                                          "unevictable",
                                          {"active_anon", "inactive_anon"},
                                          {"active_file", "inactive_file"}};
    const char *stat = texts->of[FILE_MEMORY_STAT];
    uint64_t hugetlb = 0;

    if (!kernel_file_number(stat, "anon", &memory->need))
        return false;
    memory->lazy = lazily_freed(stat, &keys);
    memory->shared = kernel_file_number_or_0(stat, "shmem");
    // Only with the mount option memory_hugetlb_accounting.
    memory->counts_hugetlb = kernel_file_number(stat, "hugetlb", &hugetlb);
    memory->need = memory->need - memory->lazy + memory->shared + hugetlb +
                   kernel_file_number_or_0(stat, "sock") + kernel_need_v2(texts);
    // A page in the swap cache is also in "anon" only while it is mapped.
    uint64_t on_lists = kernel_file_number_or_0(stat, "active_anon") +
                        kernel_file_number_or_0(stat, "inactive_anon");
    uint64_t unmapped = less_or_0(on_lists, kernel_file_number_or_0(stat, "anon") +
                                                kernel_file_number_or_0(stat, "shmem"));
    memory->need += less_or_0(kernel_file_number_or_0(texts->of[FILE_SWAP], ""),
                              less_or_0(kernel_file_number_or_0(stat, "swapcached"), unmapped));
    memory->cache = less_or_0(kernel_file_number_or_0(stat, "file"), memory->shared) +
                    kernel_file_number_or_0(stat, "slab_reclaimable") + memory->lazy;
    memory->limit_hits = kernel_file_number_or_0(texts->of[FILE_MEMORY_EVENTS], "max");
    count_faulted(texts, "pgfault", stat, memory);
    memory->faults_are_own = memory->has_faulted;
    return true;
}

static bool read_memory_v1(const struct texts *texts, struct memory_reading *memory)
{
    static const struct list_keys keys = {"total_rss",
                                          "total_cache",
                                          "total_shmem",
                                          "total_unevictable",
                                          {"total_active_anon", "total_inactive_anon"},
                                          {"total_active_file", "total_inactive_file"}};
    const char *stat = texts->of[FILE_MEMORY_STAT];
    uint64_t shared = kernel_file_number_or_0(stat, "total_shmem");

    if (!kernel_file_number(stat, "total_rss", &memory->need))
        return false;
    memory->lazy = lazily_freed(stat, &keys);
    memory->need = memory->need - memory->lazy + shared;
    // Pages on their way to swap are on the lists, but neither mapped nor counted as swapped.
    uint64_t swapped = kernel_file_number_or_0(stat, "total_swap");
    uint64_t on_lists = kernel_file_number_or_0(stat, "total_active_anon") +
                        kernel_file_number_or_0(stat, "total_inactive_anon");
    if (swapped > 0)
        memory->need = MAX(memory->need, on_lists) + swapped;
    memory->shared = shared;
    // v1 does not count a cgroup's huge pages, but they are among the node's.
    count_faulted(texts, "total_pgfault", texts->of[FILE_NODE_FAULTS], memory);
    // v1 does not split kernel memory, and most of a large amount is reclaimable.
    memory->kernel = kernel_file_number_or_0(texts->of[FILE_KERNEL_MEMORY], "");
    memory->cache = less_or_0(kernel_file_number_or_0(stat, "total_cache"), shared) +
                    memory->kernel + memory->lazy;
    memory->limit_hits = kernel_file_number_or_0(texts->of[FILE_MEMORY_LIMIT_HITS], "") +
                         kernel_file_number_or_0(texts->of[FILE_SWAP_LIMIT_HITS], "");
    return true;
}

static bool read_figure(const struct figure *figure, const char *text, uint64_t *value)
{
    if (figure->unit == PRESSURE) {
        // The lines are like "some avg10=0.00 avg60=0.00 avg300=0.00 total=12".
        const char *line = strstr(text, figure->key), *total = line ? strstr(line, "total=") : NULL;
        return total && kernel_file_number(total + strlen("total="), "", value);
    }
    if (!kernel_file_number(text, figure->key, value))
        return false;
    if (figure->unit != AS_IS)
        *value = figure->unit == TICKS ? kernel_ticks_to_ms(*value) * 1000 : *value / 1000;
    return true;
}

static struct cgroup_reading interpret(const struct texts *texts, enum cgroup_level level)
{
    bool is_v2 = texts->cgroup->is_v2;
    const struct figure *figures = is_v2 ? v2_figures : v1_figures;
    size_t count = is_v2 ? LENGTH(v2_figures) : LENGTH(v1_figures);
    struct cgroup_reading reading = {0};
    uint64_t value;

    for (const struct figure *figure = figures; figure < figures + count; figure++)
        if (figure->levels & level && read_figure(figure, texts->of[figure->file], &value))
            values_set(&reading.values[files[figure->file].controller], figure->metric, value);

    reading.has_memory = (is_v2 ? read_memory_v2 : read_memory_v1)(texts, &reading.memory);
    reading.faults =
        kernel_file_number_or_0(texts->of[FILE_MEMORY_STAT], is_v2 ? "pgfault" : "total_pgfault");
    reading.memory.has_mark =
        kernel_file_number(texts->of[FILE_MEMORY_MARK], "", &reading.memory.mark);

    // The kernel's count of faults includes the major ones, and its mapped files shared memory.
    uint64_t *of = reading.values[CONTROLLER_MEMORY].of;
    of[METRIC_MINOR_FAULTS] = less_or_0(of[METRIC_MINOR_FAULTS], of[METRIC_MAJOR_FAULTS]);
    of[METRIC_MAPPED] = MIN(of[METRIC_MAPPED], reading.memory.cache - reading.memory.lazy);
    return reading;
}

// Leaves a byte for each file that is still to come.
static bool read_text(struct texts *texts, enum cgroup_file file, int fd)
{
    char *text = texts->bytes + texts->used;
    bool is_read =
        kernel_file_reread(fd, text, texts->size - texts->used - (FILE_COUNT - file - 1));

    texts->of[file] = text;
    texts->used += strlen(text) + 1;
    return is_read;
}

// `idle_cpu_us` may be NULL.
static struct cgroup_reading read_files(const struct cgroup *cgroup, const uint64_t *idle_cpu_us)
{
    char bytes[cgroup_text_bytes(cgroup->is_v2)];
    struct texts texts = {cgroup, bytes, .size = sizeof bytes};
    const struct figure *cpu = cgroup->is_v2 ? v2_figures : v1_figures;
    uint64_t cpu_us;

    read_text(&texts, FILE_CPU, cgroup->fds[FILE_CPU]);
    bool is_idle =
        idle_cpu_us && read_figure(cpu, texts.of[FILE_CPU], &cpu_us) && cpu_us == *idle_cpu_us;
    for (enum cgroup_file file = FILE_CPU + 1; file < FILE_COUNT; file++)
        read_text(&texts, file, is_idle ? -1 : cgroup->fds[file]);
    return interpret(&texts, cgroup->level);
}

struct cgroup_reading cgroup_read(const struct cgroup *cgroup)
{
    return read_files(cgroup, NULL);
}

struct cgroup_reading cgroup_read_if_run(const struct cgroup *cgroup, uint64_t cpu_us)
{
    return read_files(cgroup, &cpu_us);
}

struct cgroup_reading cgroup_read_branch(const struct cgroup *job, struct kept_files *kept,
                                         enum cgroup_level level, const char *branch,
                                         enum cgroup_extent extent)
{
    char bytes[cgroup_text_bytes(job->is_v2)];
    struct texts texts = {job, bytes, .size = sizeof bytes};

    for (enum cgroup_file file = 0; file < FILE_COUNT; file++) {
        const char *name = name_of(file, job->is_v2, level);
        int dir_fd = job->dir_fds[files[file].controller];
        char path[2 * CGROUP_BRANCH_BYTES];

        texts.of[file] = "";
        if (!name || dir_fd < 0 || (extent == READ_ALL_BUT_SWAP && file == FILE_SWAP) ||
            (extent == READ_CPU && file != FILE_CPU))
            continue;
        stpcpy(stpcpy(stpcpy(path, branch), "/"), name);
        int fd = kept_open(kept, dir_fd, name[0] == '/' ? name : path);
        kept_release(kept, fd, read_text(&texts, file, fd));
    }
    return interpret(&texts, level);
}

struct values cgroup_values(const struct cgroup_reading *reading, struct memory_watch *watch)
{
    struct values values = {0};

    for (enum controller c = 0; c < CONTROLLER_COUNT; c++)
        values_join(&values, &reading->values[c]);
    if (reading->has_memory && watch)
        memory_observe(watch, &reading->memory, &values);
    return values;
}

int cgroup_is_frozen(int freezer_fd)
{
    char text[128];
    if (!kernel_file_reread(freezer_fd, text, sizeof text))
        return -1;
    return strncmp(text, "FR", 2) == 0 || strstr(text, "frozen 1"); // v1 has FREEZING and FROZEN
}
