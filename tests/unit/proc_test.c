// SPDX-License-Identifier: GPL-2.0-or-later
// Readers of /proc and /sys, on files that the test cluster's kernel does not have or cannot vary.
#include "tests/unit/support.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "common/util/clock.h"
#include "common/util/timed_call.h"
#include "plugins/spank/sources/step_io.h"

#include <unistd.h>

#include "common/util/cpu_list.h"
#include <fcntl.h>
#include <unistd.h>

#include "plugins/spank/sources/node_stats.h"
#include "plugins/spank/sources/processes.h"

TEST(a_process_name_cannot_shift_the_fields)
{
    struct process process = {0};
    struct process_stat stat;

    assert_true(process_stat_parse(
        "12 (a) R 1 (\n) S 7 12 12 0 -1 4194304 1 2 3 4 250 50 9 9 20 0 3 0 777 4096000 25 "
        "18446744073709551615 1 1 1 0 0 0 0 0 0 0 0 0 17 6 0 0",
        &stat));
    process_describe(&stat, &process);
    assert_string_equal(process.name, "a) R 1 (\n");
    assert_int_equal(process.state, 'S');
    assert_int_equal(stat.of[STAT_PARENT], 7);
    assert_int_equal(process.cpu_ms, 3000);
    assert_int_equal(process.threads, 3);
    assert_int_equal(process.resident_bytes, 25 * (uint64_t)getpagesize());
    assert_int_equal(stat.of[STAT_CPU], 6);
    assert_false(process_stat_parse("12 (cut) S 7 12", &stat));
}

TEST(cpu_lists_are_read_and_written)
{
    cpu_set_t cpus;
    char text[16];

    assert_int_equal(cpu_list_parse("0-3,8,1023\n", &cpus), 6);
    cpu_list_format(&cpus, text, sizeof text);
    assert_string_equal(text, "0-3,8,1023");
    assert_int_equal(cpu_list_parse("0,2,4,6,8,10,12,14,4000-4000000000", &cpus), 8);
    cpu_list_format(&cpus, text, sizeof text);
    assert_string_equal(text, "0,2,4,6,8,...");
    assert_int_equal(cpu_list_parse("\n", &cpus), 0);
}

TEST(the_nodes_state_and_frequency_are_read)
{
    struct values values = {0};

    write_file("proc/loadavg", "12.05 3.00 1.00 2/300 99\n");
    write_file("proc/meminfo", "MemTotal: 9 kB\nMemFree:    1 kB\nMemAvailable:   2048 kB\n");
    write_file("sys/devices/system/cpu/cpu3/cpufreq/scaling_cur_freq", "2400000\n");
    node_read_state(".", NULL, &values);
    assert_near(values_shown(&values, METRIC_NODE_LOAD), 12.05, 1e-9);
    assert_int_equal(values.of[METRIC_NODE_FREE], 2 * MIB);
    assert_int_equal(node_cpu_kilohertz(".", 3), 2400000);
    assert_int_equal(node_cpu_kilohertz(".", 4), 0);
}

TEST(a_cores_busy_time_leaves_out_idle_and_waiting)
{
    const struct ledger_core cores[] = {{.cpu = 1}, {.cpu = 10}, {.cpu = 11}};
    uint64_t busy_ms[LENGTH(cores)], all_ms[LENGTH(cores)];

    write_file("proc/stat",
               "cpu  9 9 9 9 9 9 9 9\ncpu0 9 9 9 9 9 9 9 9\ncpu1 100 20 3 5000 700 4 5 60\n"
               "cpu10 1 0 0 0 0 0 0 0\nintr 1 2 3\n");
    assert_true(node_read_cores(".", cores, 2, busy_ms, all_ms));
    assert_int_equal(busy_ms[0], 1320);
    assert_int_equal(all_ms[0], 58920);
    assert_int_equal(busy_ms[1], 10);
    assert_false(node_read_cores(".", cores, 3, busy_ms, all_ms)); // one is offline
}

TEST(a_steps_members_are_found_as_its_cgroups_come_and_go)
{
    static struct pids pids;
    struct kept_files kept = {0};
    char many[8 * MEMBERS_MAX] = "", *end = many;

    write_file("step/cgroup.stat", "nr_descendants 1\n");
    write_file("step/cgroup.procs", arena_printf(&scratch, "%d\n", getpid()));
    write_file("step/a/cgroup.procs", "5000009\n5000007\n");
    struct members members = {open("step", O_PATH | O_CLOEXEC), .is_v2 = true, .stepd = getpid()};
    assert_true(members_list(&members, &kept, &pids));
    assert_true(pids.count == 2 && pids.list[0] == 5000007 && pids_has(&pids, 5000009));

    for (int pid = 0; pid < MEMBERS_MAX - 1; pid++)
        end += sprintf(end, "%d\n", 6000000 + pid);
    write_file("step/a/b/cgroup.procs", many);
    write_file("step/cgroup.stat", "nr_descendants 2\n");
    assert_true(members_list(&members, &kept, &pids));
    assert_true(pids.count == MEMBERS_MAX && pids.beyond == 1 && pids_has(&pids, 6000512));
    kept_close(&kept);
    buffer_free(&members.files);
    close(members.dir_fd);
}

TEST(only_a_few_files_are_kept_open_and_only_while_they_are_read)
{
    struct kept_files kept = {0};
    char text[8];

    for (int i = 0; i < 2 * KEPT_FILES_MAX; i++) {
        const char *name = arena_printf(&scratch, "%d", i);
        write_file(name, name);
        assert_true(kept_read(&kept, AT_FDCWD, name, text, sizeof text));
        assert_string_equal(text, name);
    }
    assert_int_equal(kept.count, KEPT_FILES_MAX);
    kept_sweep(&kept);
    write_file("7", "new");
    assert_true(kept_read(&kept, AT_FDCWD, "7", text, sizeof text));
    assert_string_equal(text, "new");
    kept_sweep(&kept);
    assert_int_equal(kept.count, 1);
    int fd = kept.list[0].fd;
    kept_close(&kept);
    assert_int_equal(fcntl(fd, F_GETFD), -1);
}

static bool read_round(struct step_io *io, char state, struct values *values)
{
    step_io_begin(io, NULL, false);
    step_io_add(io, NULL, &(struct process){.pid = 7, .state = state}, false);
    return step_io_end(io, values);
}

// Some kernels hold a process's lock while its exec waits for a file system. A FIFO blocks alike.
TEST(a_read_of_io_that_blocks_costs_only_that_figure_meanwhile)
{
    struct io_progress progress = {.is_readable = true};
    struct step_io io = {".", .progress = &progress};
    struct values values = {0};

    write_file("proc/7/stat", "");
    assert_int_equal(mkfifo("proc/7/io", 0600), 0);
    assert_false(read_round(&io, 'D', &values));
    assert_false(read_round(&io, 'R', &values));
    assert_false(values_has(&values, METRIC_READ));

    close(open("proc/7/io", O_WRONLY | O_CLOEXEC));
    assert_non_null(timed_call_wait(io.stuck, monotonic_ms() + MINUTE_MS));
    unlink("proc/7/io");
    write_file("proc/7/io", "rchar: 500\n");
    assert_true(read_round(&io, 'R', &values));
    assert_int_equal(values.of[METRIC_READ], 500);
}

RUN_TESTS(CASE(a_process_name_cannot_shift_the_fields), CASE(cpu_lists_are_read_and_written),
          CASE(the_nodes_state_and_frequency_are_read),
          CASE(a_cores_busy_time_leaves_out_idle_and_waiting),
          CASE(a_steps_members_are_found_as_its_cgroups_come_and_go),
          CASE(only_a_few_files_are_kept_open_and_only_while_they_are_read),
          CASE(a_read_of_io_that_blocks_costs_only_that_figure_meanwhile))
