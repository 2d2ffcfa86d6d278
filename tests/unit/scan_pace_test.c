// SPDX-License-Identifier: GPL-2.0-or-later
// When a step is scanned, and what the ledger shows for the ticks in between.
#include "tests/unit/support.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "common/wire/buckets.h"
#include "plugins/spank/sources/processes.h"

#define INTERVAL 10

struct step {
    struct scan_pace pace;
    struct cgroup_reading reading;
    int second;
    double cores;
};

static enum scan_depth tick(struct step *step)
{
    struct values *cpu = &step->reading.values[CONTROLLER_CPU];

    step->second += INTERVAL;
    cpu->of[METRIC_CPU] += (uint64_t)(step->cores * INTERVAL * 1e6);
    return scan_pace_next(&step->pace, &step->reading, at_ms(step->second), false);
}

// A letter for each tick: All, Members, Known, If new, or a dot for none.
static const char *ticks(struct step *step, size_t count, uint64_t faults_each)
{
    char *text = arena_array(&scratch, count + 1, 1);

    for (size_t i = 0; i < count; i++) {
        step->reading.faults += faults_each;
        text[i] = "AMKI."[tick(step)];
    }
    return text;
}

static struct step step_of_age(int seconds, double cores)
{
    struct step step = {{at_ms(0), .interval_ms = INTERVAL * SECOND_MS},
                        {{cpu_values(1)}, true, {.need = 1024 * MIB}, .faults = 0},
                        .cores = cores};

    ticks(&step, (size_t)seconds / INTERVAL, 0);
    return step;
}

TEST(a_steady_step_is_scanned_ever_more_rarely)
{
    struct step step = step_of_age(0, 16);

    assert_string_equal(ticks(&step, 12, 0), "AAAAAK..K..K");
    step = step_of_age(300, 16);
    assert_string_equal(ticks(&step, 12, 0), ".....A.....K");
    step = step_of_age(60, 0);
    assert_string_equal(ticks(&step, 6, 0), ".....K");
}

TEST(page_faults_may_be_a_new_process)
{
    struct step step = step_of_age(60, 1);

    assert_string_equal(ticks(&step, 6, 100), "MIMIIM");
    assert_string_equal(ticks(&step, 2, 0), "..");
}

TEST(a_change_of_memory_or_of_cpu_use_brings_a_scan_at_once)
{
    struct step step = step_of_age(360, 16);
    uint64_t *const sizes[] = {&step.reading.memory.need, &step.reading.memory.cache,
                               &step.reading.memory.mark, &step.reading.memory.limit_hits,
                               &step.reading.values[CONTROLLER_MEMORY].of[METRIC_OOM_KILLS]};

    for (size_t i = 0; i < LENGTH(sizes); i++) {
        *sizes[i] += 32 * MIB;
        assert_int_equal(tick(&step), SCAN_ALL);
    }
    step = step_of_age(360, 16);
    step.cores = 15;
    assert_string_equal(ticks(&step, 1, 0), ".");
    step.cores = 1;
    assert_string_equal(ticks(&step, 2, 0), "A.");
}

TEST(small_changes_of_memory_add_up)
{
    struct step step = step_of_age(360, 1);

    step.reading.memory.need += 20 * MIB;
    assert_int_equal(tick(&step), SCAN_NONE);
    step.reading.memory.need += 20 * MIB;
    assert_int_equal(tick(&step), SCAN_ALL);
}

TEST(a_step_whose_processes_change_or_write_is_scanned_at_every_tick_until_it_is_old)
{
    struct step step = step_of_age(60, 1);

    scan_pace_note(&step.pace, true);
    assert_string_equal(ticks(&step, 3, 0), "KKK");
    ticks(&step, 603, 0);
    assert_string_equal(ticks(&step, 6, 0), ".....K");
}

TEST(after_a_burst_a_step_is_scanned_at_every_tick_while_the_series_have_full_detail)
{
    struct step step = step_of_age(120, 1);

    scan_pace_note(&step.pace, true);
    scan_pace_note(&step.pace, false);
    assert_null(strchr(ticks(&step, 78, 0), '.'));
    assert_string_equal(ticks(&step, 5, 0), ".....");
}

TEST(a_step_that_is_slow_to_start_has_had_no_burst)
{
    struct step step = step_of_age(10, 1);

    for (; step.second < 90; tick(&step))
        scan_pace_note(&step.pace, true);
    scan_pace_note(&step.pace, false);
    assert_string_equal(ticks(&step, 6, 0), "..K..K");
}

TEST(a_step_without_counters_or_with_a_caller_is_always_scanned)
{
    struct step step = step_of_age(360, 1);

    assert_int_equal(scan_pace_next(&step.pace, &step.reading, at_ms(361), true), SCAN_ALL);
    step.reading.values[CONTROLLER_CPU].known = 0;
    assert_string_equal(ticks(&step, 2, 0), "AA");
}

TEST(ticks_without_a_scan_leave_no_hole_and_no_spike_in_the_series)
{
    struct ledger *ledger = make_ledger(16, INTERVAL * SECOND_MS);
    struct ledger_step step = {.start_ms = at_ms(0), .read_ms = at_ms(0)};
    struct values held = {0}, levels = {0}, scanned = cpu_values(0);

    ledger_begin_step(ledger, &step, INTERVAL * SECOND_MS);
    ledger_find_step(ledger, 0)->scan.has_launcher = true;
    values_set(&levels, METRIC_PROCESSES, 3);
    values_set(&scanned, METRIC_READ, 0);
    ledger_count_levels(ledger, &held, &levels, at_ms(0), at_ms(0));
    ledger_count_step(ledger, &step, &scanned, at_ms(0));
    for (int second = INTERVAL; second < 4 * INTERVAL; second += INTERVAL) {
        const struct values unscanned = cpu_values(0);
        ledger_count_step(ledger, &step, &unscanned, at_ms(second));
        ledger_repeat_scans(ledger, at_ms(second - INTERVAL), at_ms(second));
    }
    scanned = cpu_values(8);
    values_set(&scanned, METRIC_READ, 400);
    ledger_count_step(ledger, &step, &scanned, at_ms(4 * INTERVAL));

    const Series *series = ledger_report(&scratch, ledger, at_ms(0), 0)->series;
    for (size_t i = 0; i < 3; i++) {
        assert_near(buckets_value(series, i, METRIC_READ), 100, 0);
        assert_near(buckets_value(series, i, METRIC_CPU), 0, 0);
        assert_near(buckets_value(series, i, METRIC_PROCESSES), 3, 0);
    }
    assert_int_equal(ledger->launcher_ms, at_ms(3 * INTERVAL));
}

// Of a step that is read at every tick, but scanned only at the first and the last.
static const Series *series_of_writer(const uint64_t cache_mib[4], uint64_t written_mib)
{
    struct ledger *ledger = make_ledger(16, INTERVAL * SECOND_MS);
    struct ledger_step step = {.start_ms = at_ms(0), .read_ms = at_ms(0)};

    ledger_begin_step(ledger, &step, INTERVAL * SECOND_MS);
    for (int i = 0; i < 4; i++) {
        struct values reading = cpu_values(0);
        values_set(&reading, METRIC_CACHE, cache_mib[i] * MIB);
        if (i % 3 == 0)
            values_set(&reading, METRIC_WRITTEN, i ? written_mib * MIB : 0);
        ledger_count_step(ledger, &step, &reading, at_ms(i * INTERVAL));
    }
    assert_int_equal(ledger->totals.of[METRIC_WRITTEN], written_mib * MIB);
    return ledger_report(&scratch, ledger, at_ms(0), 0)->series;
}

TEST(what_has_just_entered_the_page_cache_was_written_in_the_last_interval)
{
    const Series *burst = series_of_writer((uint64_t[]){500, 500, 100, 1000}, 930);
    const Series *trickle = series_of_writer((uint64_t[]){1, 2, 3, 4}, 3);

    for (size_t i = 0; i < 3; i++) {
        assert_near(buckets_value(burst, i, METRIC_WRITTEN), (i < 2 ? 10 : 910) * MIB, 0);
        assert_near(buckets_value(trickle, i, METRIC_WRITTEN), MIB, 0);
    }
}

TEST(a_scan_of_the_known_processes_notices_one_that_has_ended)
{
    struct io_progress progress = {0};
    struct step_io io = {"", .progress = &progress};
    struct buffer tallied = {0};
    struct scan scan;
    pid_t child = fork();

    if (child == 0)
        _exit(pause());
    write_file("step/cgroup.procs", arena_printf(&scratch, "%d\n", child));
    struct members members = {.dir_fd = open("step", O_PATH)};
    struct scan_request request = {&members, .io = &io, .tallied = &tallied};
    const struct {
        size_t count;
        bool has_others;
    } expected[] = {{1, true}, {1, false}, {0, false}, {0, true}};

    for (size_t round = 0; round < LENGTH(expected); round++) {
        // It is a zombie in the third round, and gone in the last.
        if (round == 2 && kill(child, SIGKILL) == 0)
            waitid(P_PID, (id_t)child, &(siginfo_t){0}, WEXITED | WNOWAIT);
        if (round == 3)
            waitpid(child, NULL, 0);
        processes_scan(&scan, &request);
        assert_int_equal(scan.count, expected[round].count);
        assert_int_equal(scan.has_others, expected[round].has_others);
        buffer_free(&scan.processes);
        write_file("step/cgroup.procs", "");
        request.depth = SCAN_KNOWN;
    }
    buffer_free(&tallied);
    buffer_free(&members.files);
    close(members.dir_fd);
}

RUN_TESTS(CASE(a_steady_step_is_scanned_ever_more_rarely), CASE(page_faults_may_be_a_new_process),
          CASE(a_change_of_memory_or_of_cpu_use_brings_a_scan_at_once),
          CASE(small_changes_of_memory_add_up),
          CASE(a_step_whose_processes_change_or_write_is_scanned_at_every_tick_until_it_is_old),
          CASE(after_a_burst_a_step_is_scanned_at_every_tick_while_the_series_have_full_detail),
          CASE(a_step_that_is_slow_to_start_has_had_no_burst),
          CASE(a_step_without_counters_or_with_a_caller_is_always_scanned),
          CASE(ticks_without_a_scan_leave_no_hole_and_no_spike_in_the_series),
          CASE(what_has_just_entered_the_page_cache_was_written_in_the_last_interval),
          CASE(a_scan_of_the_known_processes_notices_one_that_has_ended))
