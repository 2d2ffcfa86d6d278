// SPDX-License-Identifier: GPL-2.0-or-later
// Readers of /proc and /sys, on files that the test cluster's kernel does not have or cannot vary.
#include "tests/unit/support.h"

#include <unistd.h>

#include "common/cpu_list.h"
#include "plugins/spank/node_stats.h"
#include "plugins/spank/processes.h"

TEST(a_process_name_cannot_shift_the_fields)
{
    struct process process = {0};
    pid_t parent;
    int32_t cpu;

    assert_true(process_parse(
        "12 (a) R 1 (\n) S 7 12 12 0 -1 4194304 1 2 3 4 250 50 9 9 20 0 3 0 777 4096000 25 "
        "18446744073709551615 1 1 1 0 0 0 0 0 0 0 0 0 17 6 0 0",
        &process, &parent, &cpu));
    assert_string_equal(process.name, "a) R 1 (\n");
    assert_int_equal(process.state, 'S');
    assert_int_equal(parent, 7);
    assert_int_equal(process.cpu_ms, 3000);
    assert_int_equal(process.threads, 3);
    assert_int_equal(process.resident_bytes, 25 * (uint64_t)getpagesize());
    assert_int_equal(cpu, 6);
    assert_false(process_parse("12 (cut) S 7 12", &process, &parent, &cpu));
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
    node_read_state(".", &values);
    assert_near(values_shown(&values, METRIC_NODE_LOAD), 12.05, 1e-9);
    assert_int_equal(values.of[METRIC_NODE_FREE], 2 * MIB);
    assert_int_equal(node_cpu_kilohertz(".", 3), 2400000);
    assert_int_equal(node_cpu_kilohertz(".", 4), 0);
}

TEST(a_cores_busy_time_leaves_out_idle_and_waiting)
{
    const struct ledger_core cores[] = {{.cpu = 1}, {.cpu = 10}, {.cpu = 11}};
    uint64_t busy_ms[LENGTH(cores)];

    write_file("proc/stat",
               "cpu  9 9 9 9 9 9 9 9\ncpu0 9 9 9 9 9 9 9 9\ncpu1 100 20 3 5000 700 4 5 60\n"
               "cpu10 1 0 0 0 0 0 0 0\nintr 1 2 3\n");
    assert_true(node_read_cores(".", cores, 2, busy_ms));
    assert_int_equal(busy_ms[0], 1320);
    assert_int_equal(busy_ms[1], 10);
    assert_false(node_read_cores(".", cores, 3, busy_ms)); // one is offline
}

RUN_TESTS(CASE(a_process_name_cannot_shift_the_fields), CASE(cpu_lists_are_read_and_written),
          CASE(the_nodes_state_and_frequency_are_read),
          CASE(a_cores_busy_time_leaves_out_idle_and_waiting))
