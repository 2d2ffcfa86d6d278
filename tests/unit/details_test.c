// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/support.h"

static struct node_summary *node_of(struct ledger *ledger, Report *closing)
{
    Report *report = ledger_report(&scratch, ledger, at_ms(0), 0);
    SET_FIELD(report, steps_started, 1);

    struct summary *summary = SUMMARY_OF(make_record("n1", 2, 100, 0, 100), report, closing);
    assert_int_equal(summarize_details(&scratch, summary->nodes, summary->name), 0);
    return summary->nodes;
}

static const struct process_summary *find_process(const struct node_summary *node, double pid)
{
    const struct process_summary *processes = node->processes.items;
    for (size_t i = 0; i < node->processes.count; i++)
        if (processes[i].pid == pid)
            return &processes[i];
    return NULL;
}

TEST(the_busiest_and_largest_processes_outlast_any_crowd)
{
    struct ledger *ledger = make_ledger(16, 10 * SECOND_MS);
    struct process processes[100];

    for (int32_t round = 0; round < 10; round++) {
        for (int32_t i = 0; i < (int32_t)LENGTH(processes); i++)
            processes[i] = (struct process){.pid = 1000 * round + i + 2,
                                            .cpu_ms = 10,
                                            .resident_bytes = 10,
                                            .start_ms = at_ms(round * 10),
                                            .seen_ms = at_ms(round * 10 + 10)};
        processes[0].pid = 1;
        processes[0].start_ms = at_ms(0);
        processes[0].cpu_ms = (uint64_t)(round + 1) * 10000;
        processes[50].resident_bytes = round == 3 ? 999 : 10;
        ledger_count_processes(ledger, processes, LENGTH(processes));
    }

    const struct node_summary *node = node_of(ledger, NULL);
    const struct process_summary *busiest = find_process(node, 1);
    assert_int_equal(node->processes.count, 2 * LEDGER_RANKED_MIN);
    assert_true(node->processes_cut);
    assert_near(find_process(node, 3052)->resident_peak_bytes, 999, 0);
    assert_near(busiest->cpu_seconds, 100, 0);
    assert_int_equal(busiest->series.count, 2);
    assert_near(((const struct cpu_point *)busiest->series.items)[1].cpu_cores, 1, 0);
}

TEST(a_reused_pid_is_another_process)
{
    struct ledger *ledger = make_ledger(16, SECOND_MS);
    struct process process = {
        .pid = 9, .birth = 1, .cpu_ms = 500, .start_ms = at_ms(0), .seen_ms = at_ms(1)};

    ledger_count_processes(ledger, &process, 1);
    process.birth = 2;
    ledger_count_processes(ledger, &process, 1);
    assert_int_equal(node_of(ledger, NULL)->processes.count, 2);
}

TEST(cores_are_withheld_if_others_used_them)
{
    struct ledger *ledger = make_ledger(16, SECOND_MS);
    struct values used = cpu_values(100);

    ledger_count(ledger, &used, at_ms(0), at_ms(100));
    ledger_count_cores(ledger, (uint64_t[]){5000, 5000}, NULL, at_ms(0));
    ledger_count_cores(ledger, (uint64_t[]){104000, 7000}, NULL, at_ms(100));
    const struct core_summary *cores = node_of(ledger, NULL)->cores.items;
    assert_near(cores[0].utilization, 0.99, 0);
    assert_near(cores[1].cpu, 5, 0);

    ledger_count_cores(ledger, (uint64_t[]){104000, 60000}, NULL, at_ms(101));
    assert_int_equal(node_of(ledger, NULL)->cores.count, 0);
}

TEST(a_core_is_busy_for_its_share_of_the_ticks_that_came)
{
    struct ledger *ledger = make_ledger(16, SECOND_MS);
    struct values used = cpu_values(150);
    const uint64_t start = UINT32_MAX - 1000;

    ledger_count(ledger, &used, at_ms(0), at_ms(100));
    ledger_count_cores(ledger, (uint64_t[]){0, 0}, (uint64_t[]){start, start}, at_ms(0));
    ledger_count_cores(ledger, (uint64_t[]){67000, 40000},
                       (uint64_t[]){start + 67000, start + 80000}, at_ms(100));
    const struct core_summary *cores = node_of(ledger, NULL)->cores.items;
    assert_near(cores[0].utilization, 1, 0);
    assert_near(cores[1].utilization, 0.5, 0);
}

TEST(frequency_is_weighted_by_cpu_time)
{
    struct ledger *ledger = make_ledger(16, SECOND_MS);
    struct values used = cpu_values(40);

    values_set(&used, METRIC_CPU_MEGACYCLES, 30 * 3000 + 10 * 1000);
    ledger_count(ledger, &used, at_ms(0), at_ms(100));
    assert_near(node_of(ledger, NULL)->cpu_average_hertz, 2.5e9, 1);
}

RUN_TESTS(CASE(the_busiest_and_largest_processes_outlast_any_crowd),
          CASE(a_reused_pid_is_another_process), CASE(cores_are_withheld_if_others_used_them),
          CASE(a_core_is_busy_for_its_share_of_the_ticks_that_came),
          CASE(frequency_is_weighted_by_cpu_time))
