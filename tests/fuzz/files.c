// SPDX-License-Identifier: GPL-2.0-or-later
// The parsers that take a file: jobeff's, Slurm's and the kernel's.
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/config/settings.h"
#include "common/config/site.h"
#include "common/util/accounts.h"
#include "common/util/parse.h"
#include "plugins/spank/agent/site_limits.h"
#include "plugins/spank/sources/cgroup.h"
#include "plugins/spank/sources/node_stats.h"
#include "plugins/spank/sources/processes.h"

// Truncating to nothing first would make some file systems flush every input.
void write_bytes(const char *path, const void *bytes, size_t size)
{
    if (access(path, F_OK) < 0)
        write_file(path, "");
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    assert_true(write(fd, bytes, size) == (ssize_t)size && ftruncate(fd, (off_t)size) == 0);
    close(fd);
}

static void combine_reports(const char *complaint)
{
    assert_true(*complaint);
}

void fuzz_settings(const char *text, size_t size)
{
    static struct settings settings;
    char path[PATH_MAX];

    write_bytes("jobeff.yaml", text, size);
    settings_load(&settings, "jobeff.yaml", combine_reports);
    assert_between(settings.interval_ms, SECOND_MS, 10 * MINUTE_MS);
    assert_between(settings.series_points, 16, SERIES_POINTS_MAX);
    assert_true(settings.keep_jobs_ms == 0 || settings.keep_jobs_ms >= DAY_MS);
    settings_beside_store(&settings, "lock", path);
    assert_int_equal(path[0], '/');
}

// In place of the real one, so that no input reaches a directory server.
int user_id(const char *name, uid_t *uid)
{
    return parse_uint32(name, uid);
}

void fuzz_slurm_conf(const char *text, size_t size)
{
    static const char path[] = "etc/slurm.conf";
    char *conf = memcpy(arena_array(&scratch, size + 1, 1), text, size);
    bool includes = false;
    struct site site;
    struct failure failure;

    // Without a slash, Include can name nothing outside the working directory.
    for (size_t i = 0; i < size; i++)
        includes |= strncasecmp(conf + i, "include", strlen("include")) == 0;
    for (size_t i = 0; includes && i < size; i++)
        if (conf[i] == '/')
            conf[i] = '_';
    write_bytes(path, conf, size);
    site_keeps_history(path);
    site_load(&site, path, &failure);
    assert_non_null(site_limits_read(&scratch, path, "n2", "main"));
}

void fuzz_proc(const char *text, size_t size)
{
    static const char *const paths[] = {
        "proc/stat", "proc/loadavg", "proc/meminfo",
        "sys/devices/system/cpu/cpu0/cpufreq/scaling_cur_freq",
        "sys/devices/system/cpu/cpu0/topology/thread_siblings_list"};
    const struct ledger_core cores[] = {{.cpu = 0}, {.cpu = 2}};
    uint64_t busy_ms[LENGTH(cores)], all_ms[LENGTH(cores)];
    struct values values = {0};
    struct process process = {0};
    struct process_stat stat;

    if (process_stat_parse(text, &stat))
        process_describe(&stat, &process);
    for (size_t i = 0; i < LENGTH(paths); i++)
        write_bytes(paths[i], text, size);
    node_read_state(".", NULL, &values);
    node_read_cores(".", cores, LENGTH(cores), busy_ms, all_ms);
    node_cpu_kilohertz(".", 0);
    assert_between(node_threads_per_core("."), 1, CPU_SETSIZE);
}

// A bar parts /proc/PID/cgroup from mountinfo. What is found is not opened: it could be anywhere.
void fuzz_cgroup_find(const char *text, size_t size)
{
    static const uint32_t steps[] = {3, STEP_EXTERN};
    static struct cgroup_tree tree;
    size_t first = strcspn(text, "|"), second = MIN(first + 1, size);
    const char *membership = arena_printf(&scratch, "%.*s", (int)first, text);
    struct failure failure;

    write_bytes("proc/self/mountinfo", text + second, size - second);
    for (size_t i = 0; i < LENGTH(steps); i++) {
        if (cgroup_find(&tree, ".", membership, steps[i], &failure) == 0)
            assert_true(*tree.job_dirs[CONTROLLER_MEMORY]);
    }
}

// Every file of the cgroup holds the input.
void fuzz_cgroup(const char *text, size_t size)
{
    static const struct cgroup_tree tree = {.job_dirs[HIERARCHY_CPUSET] = "cg"};
    struct memory_watch watch = {0};
    struct cgroup cgroup;
    cpu_set_t cpus;

    write_bytes("cg/cpuset.cpus", text, size);
    cgroup_job_cpus(&tree, &cpus);
    int fd = open("cg/cpuset.cpus", O_RDONLY | O_CLOEXEC);
    cgroup_is_frozen(fd);
    for (unsigned kind = 0; kind < 4; kind++) {
        cgroup_open(&cgroup, &tree, kind / 2 ? OF_JOB : OF_STEP, "");
        cgroup.is_v2 = kind % 2;
        for (enum cgroup_file file = 0; file < FILE_COUNT; file++)
            cgroup.fds[file] = fd;
        const struct cgroup_reading reading = cgroup_read(&cgroup);
        const struct values values = cgroup_values(&reading, &watch);
        assert_true(values.of[METRIC_MEMORY_PEAK] >= values.of[METRIC_MEMORY]);
    }
    close(fd);
}
