// SPDX-License-Identifier: GPL-2.0-or-later
// Advice on what the node did to a job, and on memory that the peak leaves out.
#include "tests/unit/scene.h"

#include "common/analysis/advice/advice.h"
#include "common/analysis/advice/memory_need.h"
#include "common/config/settings.h"

#define GIB (1024.0 * MIB)

static const struct summary *summary_of(const Run *run)
{
    return summarize(&scratch, run, at_ms(1e6));
}

static struct advice advice_of(const Run *run)
{
    static struct settings settings;

    settings_default(&settings);
    return advise(&scratch, summary_of(run), settings.advice);
}

static bool fires(const Run *run, enum rule rule)
{
    return advice_of(run).fired & RULE_BIT(rule);
}

static Run *with(Run *run, enum metric metric, double value)
{
    set_total(run->reports[0], metric, value);
    return run;
}

// Confines the job to two cores, which were each busy for that share of the run.
static Run *on_cores(Run *run, double share)
{
    Report *report = run->reports[0];
    Cores *cores = report->cores = arena_message(&scratch, &cores__descriptor);

    cores->to_ms = report->end_ms;
    cores->busy_ms = arena_array(&scratch, cores->n_busy_ms = 2, sizeof *cores->busy_ms);
    cores->busy_ms[0] = cores->busy_ms[1] = (uint64_t)(share * (double)report->end_ms);
    return run;
}

static Run *two_cores_with(const char *busy)
{
    return SCENE("-c2 --mem=1000", .cpus = 2, .limit = 86400, .busy = busy);
}

TEST(cores_that_something_else_took_are_named_and_kept)
{
    struct advice advice =
        advice_of(with(on_cores(two_cores_with("0.66"), 1), METRIC_CPU_TAKEN, 2400));

    assert_int_equal(advice.fired, RULE_BIT(RULE_CPU_TAKEN));
    assert_contains(advice.notes[0].text, "outside the job took its CPUs on n1 for 67%");
    assert_int_equal(advice.changes.count, 0);
    assert_false(
        fires(with(on_cores(two_cores_with("2"), 1), METRIC_CPU_TAKEN, 30), RULE_CPU_TAKEN));
}

TEST(without_cores_of_its_own_only_a_bound_job_can_lose_them)
{
    Run *run = with(two_cores_with("0.66"), METRIC_CPU_TAKEN, 2400);

    SET_FIELD(run->reports[0]->profile, busy_cpus_allowed, 2);
    SET_FIELD(run->reports[0]->profile, online_cpus, 2);
    assert_false(fires(run, RULE_CPU_TAKEN));
    SET_FIELD(run->reports[0]->profile, online_cpus, 64);
    assert_true(fires(run, RULE_CPU_TAKEN));
}

static Run *preempted(const char *busy, double share, double switches)
{
    return with(on_cores(two_cores_with(busy), share), METRIC_FORCED_SWITCHES, switches);
}

TEST(without_stall_times_the_cores_counts_tell)
{
    Run *suspended = preempted("1", 1, 4e5);

    assert_contains(advice_of(preempted("0.66", 1, 4e5)).notes[0].text, "on n1 for 67%");
    assert_false(fires(preempted("2", 1, 4e6), RULE_CPU_TAKEN));      // its own threads queue
    assert_false(fires(preempted("0.66", 1, 900), RULE_CPU_TAKEN));   // it slept
    assert_false(fires(preempted("0.66", 0.7, 4e5), RULE_CPU_TAKEN)); // there was room
    SET_FIELD(suspended->reports[0], suspended_ms, 1800 * SECOND_MS);
    assert_false(fires(suspended, RULE_CPU_TAKEN));
}

static Run *faulting_at_its_limit(void)
{
    Run *run = with(SCENE(.busy = "0.1", .memory = "100"), METRIC_MEMORY_WITH_CACHE, 1000.0 * MIB);
    return with(with(run, METRIC_MAPPED, 880.0 * MIB), METRIC_MAJOR_FAULTS, 1e5);
}

TEST(thrashing_is_seen_without_refault_counts)
{
    Run *run = with(with(faulting_at_its_limit(), METRIC_STORAGE_READ, 90 * GIB),
                    METRIC_STORAGE_WRITTEN, 0);
    struct advice advice = advice_of(with(run, METRIC_VIRTUAL, 2 * GIB));

    assert_int_equal(advice.fired, RULE_BIT(RULE_THRASHING));
    assert_true(advice.resizes & RAISE_MEMORY);
    // One pass over a large file.
    assert_false(fires(with(run, METRIC_VIRTUAL, 90 * GIB), RULE_THRASHING));
}

TEST(a_refault_is_a_page_of_the_nodes_size)
{
    Run *run = with(faulting_at_its_limit(), METRIC_REFAULTS, 65536);

    assert_false(fires(run, RULE_THRASHING));
    SET_FIELD(run->reports[0]->profile, page_bytes, 65536);
    assert_contains(advice_of(run).notes[0].text, "read 4 GiB back in");
}

TEST(io_that_storage_does_not_count_is_not_idleness_unless_it_was_a_burst)
{
    Run *run = with(with(SCENE(.busy = "0.03"), METRIC_READ, 700 * GIB), METRIC_WRITTEN, 0);

    with(with(run, METRIC_STORAGE_READ, 0), METRIC_STORAGE_WRITTEN, 0);
    SET_FIELD(run->reports[0]->profile, heavy_io_ms, 3500 * SECOND_MS);
    assert_true(fires(run, RULE_IO_WAIT) && !fires(run, RULE_IDLE));
    assert_contains(advice_of(run).notes[0].text, "it read 700 GiB");
    SET_FIELD(run->reports[0]->profile, heavy_io_ms, 200 * SECOND_MS);
    assert_true(!fires(run, RULE_IO_WAIT) && fires(run, RULE_IDLE));
}

TEST(memory_beside_the_peak_is_never_advised_away)
{
    static const enum metric kinds[] = {METRIC_MAPPED, METRIC_HUGETLB, METRIC_KERNEL_UNTOLD,
                                        METRIC_LAZY_FREE};

    for (size_t i = 0; i < LENGTH(kinds); i++) {
        Run *run = SCENE("--mem=4000", .memory_mib = 4000, .memory = "10");
        const struct summary *summary = summary_of(with(run, kinds[i], 300.0 * MIB));
        assert_near(node_safe_memory(summary, summary->nodes) / MIB, 372, 1);
        assert_contains(advice_of(run).notes[0].text, "room for 300 MiB");
        // Nor does it raise an alarm, or the request.
        assert_int_equal(advice_of(with(run, kinds[i], 9 * GIB)).fired, 0);
    }
}

RUN_TESTS(CASE(cores_that_something_else_took_are_named_and_kept),
          CASE(without_cores_of_its_own_only_a_bound_job_can_lose_them),
          CASE(without_stall_times_the_cores_counts_tell),
          CASE(thrashing_is_seen_without_refault_counts),
          CASE(a_refault_is_a_page_of_the_nodes_size),
          CASE(io_that_storage_does_not_count_is_not_idleness_unless_it_was_a_burst),
          CASE(memory_beside_the_peak_is_never_advised_away))
