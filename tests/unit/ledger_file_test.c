// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/support.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plugins/spank/agent/closed_job.h"
#include "plugins/spank/agent/ledger_copy.h"
#include "plugins/spank/agent/sender.h"
#include "tests/unit/store_files.h"

static const struct job_files job = {"run", "n1", JOB_ID};

// As a slurmstepd has it.
struct joined {
    struct ledger_file file;
    struct ledger_step step;
};

static struct ledger_key key_for(uint32_t step_id)
{
    return (struct ledger_key){job, OWNER, step_id,
                               .shape = {16, 0, 1, METRIC_COUNT, 0, GPU_COLUMNS},
                               .interval_ms = SECOND_MS};
}

static struct joined join(struct ledger_key key)
{
    struct joined joined = {.step.id = key.step_id};
    struct failure failure;

    assert_int_equal(ledger_join(&joined.file, &key, &failure), 0);
    assert_true(ledger_file_attend(joined.file.fd, key.step_id));
    joined.step.start_ms = joined.step.read_ms = joined.file.ledger->start_ms;
    ledger_begin_step(joined.file.ledger, &joined.step, SECOND_MS);
    ledger_file_unlock(&joined.file);
    return joined;
}

// Reads and removes the one folder of an ended job. NULL if there is none.
static Request *take_closed(void)
{
    struct settings settings;
    glob_t folders = {0};
    Request *request = NULL;

    settings_default(&settings);
    if (glob("run/" CLOSED_PREFIX "*", 0, NULL, &folders) == 0) {
        assert_int_equal(folders.gl_pathc, 1);
        request = closed_job_read(&scratch, &settings, folders.gl_pathv[0]);
        closed_job_remove(folders.gl_pathv[0]);
        assert_int_equal(access(folders.gl_pathv[0], F_OK), -1);
    }
    globfree(&folders);
    return request;
}

static Request *run_epilog(void)
{
    assert_int_equal(
        job_files_close(&job, &(struct epilog_note){9, 0, JOB_ID, OWNER, "n1", "", ""}), 0);
    return take_closed();
}

// Whether the second step gets the ledger of the first, which has left unless `overlap`.
static bool shares(struct ledger_key first_key, struct ledger_key second_key, bool overlap)
{
    struct joined first = join(first_key);
    uint64_t first_id = first.file.ledger->id;

    if (!overlap)
        ledger_file_close(&first.file);
    struct joined second = join(second_key);
    bool same = second.file.ledger->id == first_id;
    const Request *earlier = take_closed();
    assert_true(same ? !earlier : earlier->n_reports == 1 && earlier->reports[0]->id == first_id);
    ledger_file_close(&first.file);
    ledger_file_close(&second.file);
    run_epilog();
    return same;
}

TEST(steps_of_one_run_share_a_ledger)
{
    assert_true(shares(key_for(STEP_EXTERN), key_for(STEP_BATCH), true));
    assert_true(shares(key_for(STEP_BATCH), key_for(0), true));
    assert_true(shares(key_for(0), key_for(1), false));
}

TEST(a_ledger_that_no_epilog_took_is_sent_and_not_reused)
{
    struct ledger_key next_attempt = key_for(0), other_user = key_for(0);

    next_attempt.run_hint = 1;
    other_user.uid++;
    assert_false(shares(key_for(STEP_BATCH), key_for(STEP_BATCH), false));
    assert_false(shares(key_for(STEP_BATCH), key_for(0), false));
    assert_false(shares(key_for(0), key_for(STEP_EXTERN), false));
    assert_false(shares(key_for(0), next_attempt, false));
    assert_false(shares(key_for(0), other_user, true));
}

TEST(a_half_made_file_is_replaced)
{
    write_file(ledger_path(&job, LEDGER_LAYOUT).text, "half");
    struct joined joined = join(key_for(0));
    assert_true(ledger_is_valid(joined.file.ledger, joined.file.size));
    assert_null(take_closed());
    ledger_file_close(&joined.file);
}

TEST(an_epilog_takes_only_its_own_jobs_files)
{
    struct ledger_key other = key_for(0);

    other.job.job_id = 10 * JOB_ID + 1;
    struct joined own = join(key_for(0)), others = join(other);
    const Request *request = run_epilog();
    assert_int_equal(request->n_reports, 2);
    assert_int_equal(request->reports[0]->id, own.file.ledger->id);
    assert_true(request->reports[1]->closing);
    assert_int_equal(access(ledger_path(&other.job, LEDGER_LAYOUT).text, F_OK), 0);
    ledger_file_close(&own.file);
    ledger_file_close(&others.file);
}

TEST(a_step_whose_slurmstepd_died_is_lost_and_its_processes_no_longer_count)
{
    struct joined batch = join(key_for(STEP_BATCH)), step = join(key_for(0));
    struct ledger *ledger = batch.file.ledger;
    struct values three = {0};
    struct ledger_file agents;

    values_set(&three, METRIC_PROCESSES, 3);
    ledger_count_levels(ledger, &ledger->steps[1].scan.levels, &three, ledger->start_ms,
                        ledger->start_ms);
    assert_int_equal(ledger_reopen(&agents, batch.file.fd), 0);
    assert_int_equal(sender_report(&scratch, &job, &agents)->steps_lost, 0);
    ledger_file_close(&step.file);

    const Report *report = sender_report(&scratch, &job, &agents);
    struct values latest = values_decode(report->latest);
    assert_true(report->steps_running == 1 && report->steps_lost == 1);
    assert_true(!report->steps[0]->lost && report->steps[1]->lost && report->steps[1]->has_end_ms);
    assert_true(values_has(&latest, METRIC_PROCESSES) && latest.of[METRIC_PROCESSES] == 0);
    ledger_file_close(&agents);
    ledger_file_close(&batch.file);
}

TEST(the_other_steps_do_not_pass_for_a_job_that_had_one_without_an_agent)
{
    struct joined joined = join(key_for(0));
    struct values cpu = {0};

    values_set(&cpu, METRIC_CPU, 5);
    ledger_count_step(joined.file.ledger, &joined.step, &cpu, joined.step.start_ms);
    job_files_mark(&job, MARK_MISSED);
    const Request *request = run_epilog();
    assert_int_equal(request->reports[0]->totals->known, 0);
    assert_contains(request->reports[1]->not_sampled, "agent");
    ledger_file_close(&joined.file);
}

TEST(a_step_that_keeps_the_lock_through_the_epilog_cannot_spoil_the_report)
{
    struct joined stuck = join(key_for(0));
    struct ledger *ledger = stuck.file.ledger;

    assert_true(ledger_take(&stuck.file));
    memset(ledger->steps[0].program, 'x', sizeof ledger->steps[0].program);
    memset(ledger->steps[0].given_name, 'x', sizeof ledger->steps[0].given_name);
    const Report *report = run_epilog()->reports[0];
    assert_int_equal(report->steps_running, 1);
    assert_int_equal(strlen(report->steps[0]->program), STEP_NAME_BYTES - 1);

    ledger->step_count = LEDGER_STEPS + 1;
    assert_null(ledger_copy(ledger, stuck.file.size));
    ledger->step_count = 1;
    ledger_series(ledger, SERIES_NODE)->shape.columns++;
    assert_null(ledger_copy(ledger, stuck.file.size));
    ledger_file_close(&stuck.file);
}

TEST(a_ledger_from_a_release_with_one_metric_fewer_is_shared)
{
    struct ledger_key older = key_for(STEP_BATCH);
    struct values all = {0};

    older.shape.metrics--;
    struct joined batch = join(older), step = join(key_for(0));
    struct ledger *ledger = step.file.ledger;
    assert_int_equal(ledger->id, batch.file.ledger->id);
    FOR_EACH_METRIC (metric)
        values_set(&all, metric, 7);
    ledger_count(ledger, &all, ledger->start_ms, ledger->start_ms + 1);

    const Report *report = run_epilog()->reports[0];
    struct values totals = values_decode(report->totals);
    assert_true(totals.of[METRIC_CPU] == 7 && values_has(&totals, METRIC_COUNT - 2));
    assert_false(values_has(&totals, METRIC_COUNT - 1));
    assert_int_equal(report->series->columns, METRIC_COUNT - 1);
    ledger_file_close(&batch.file);
    ledger_file_close(&step.file);
}

static void count_job_cpu(struct ledger *ledger, uint64_t cpu)
{
    struct values reading = {0};

    ledger_share_cgroups(ledger, &job);
    values_set(&reading, METRIC_CPU, cpu);
    ledger_count_job(ledger, CONTROLLER_CPU, 5, reading, NULL, ledger->end_ms + 1);
}

// The sample's step has ended, after its job's cgroup (inode 5) had gone from 100 to 2,000,100 us.
TEST(a_ledger_of_the_last_release_is_sent_and_no_cpu_time_counts_twice)
{
    const struct path path = ledger_path(&job, 3);

    mkdir(job.dir, 0700);
    copy_file(SOURCE_DIR "/tests/formats/layout-3.ledger", path.text);
    int old_step = open(path.text, O_RDWR | O_CLOEXEC);
    assert_true(ledger_file_attend(old_step, 0));
    struct joined joined = join(key_for(1));
    count_job_cpu(joined.file.ledger, 1000100);
    count_job_cpu(joined.file.ledger, 1500100);
    close(old_step);
    count_job_cpu(joined.file.ledger, 3000100);

    const Request *request = run_epilog();
    bool old_is_first = request->reports[0]->id == 77;
    const Report *old = request->reports[!old_is_first], *new = request->reports[old_is_first];
    assert_int_equal(request->n_reports, 3);
    assert_int_equal(values_decode(old->totals).of[METRIC_CPU], 2000000);
    assert_int_equal(values_decode(new->totals).of[METRIC_CPU], 1000000);
    assert_string_equal(old->steps[0]->program, "old");
    assert_string_equal(old->processes[0]->name, "worker");
    assert_true(old->series->columns == 31 && old->series->cells[METRIC_CPU] == cell_of(2000000));
    ledger_file_close(&joined.file);
}

TEST(an_epilog_that_was_denied_halfway_goes_on)
{
    const struct epilog_note note = {9, 0, JOB_ID, OWNER, "n1", "", ""};

    write_file("run/" DRAFT_PREFIX "9/n1.7.moved", "");
    write_file("run/n1.7.left", "");
    assert_int_equal(job_files_close(&job, &note), 0);
    assert_int_equal(access("run/" CLOSED_PREFIX "9/n1.7.moved", F_OK), 0);
    assert_int_equal(access("run/" CLOSED_PREFIX "9/n1.7.left", F_OK), 0);
}

RUN_TESTS(CASE(steps_of_one_run_share_a_ledger), CASE(an_epilog_that_was_denied_halfway_goes_on),
          CASE(a_ledger_that_no_epilog_took_is_sent_and_not_reused),
          CASE(a_half_made_file_is_replaced), CASE(an_epilog_takes_only_its_own_jobs_files),
          CASE(a_step_whose_slurmstepd_died_is_lost_and_its_processes_no_longer_count),
          CASE(the_other_steps_do_not_pass_for_a_job_that_had_one_without_an_agent),
          CASE(a_step_that_keeps_the_lock_through_the_epilog_cannot_spoil_the_report),
          CASE(a_ledger_from_a_release_with_one_metric_fewer_is_shared),
          CASE(a_ledger_of_the_last_release_is_sent_and_no_cpu_time_counts_twice))
