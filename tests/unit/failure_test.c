// SPDX-License-Identifier: GPL-2.0-or-later
// What a run died of: the OOM killer's victim, the first step to fail, and signals.
#include "tests/unit/reader.h"

#include <signal.h>

#include "plugins/spank/sources/oom_log.h"
#include "tests/unit/gist.h"

#define REPORT(job, pid)                                                                           \
    "6,1,1,-;oom-kill:constraint=CONSTRAINT_MEMCG,nodemask=(null),cpuset=task_0,mems_allowed=0,"   \
    "oom_memcg=/slurm/" job ",task_memcg=/slurm/" job "/step_0/user,task=a,pid=9,pid=" pid         \
    ",uid=1\n"
#define KILLED(level, pid, name)                                                                   \
    level ",2,2,-;Memory cgroup out of memory: Killed process " pid " (" name ") total-vm:9kB\n"

TEST(the_victim_is_the_one_in_the_jobs_cgroup_or_among_its_processes)
{
    static struct cgroup_tree tree = {.job_dirs[CONTROLLER_MEMORY] = "/sys/fs/cgroup/slurm/job_7"};
    struct ledger *ledger = make_ledger(16, SECOND_MS);
    struct oom_log log = {.fd = -1};
    char name[PROCESS_NAME_BYTES];

    oom_log_take(&log, REPORT("job_77", "20"), &tree, ledger, name);
    assert_false(oom_log_take(&log, KILLED("3", "20", "theirs"), &tree, ledger, name));
    oom_log_take(&log, REPORT("job_7", "21"), &tree, ledger, name);
    assert_false(oom_log_take(&log, KILLED("11", "21", "forged"), &tree, ledger, name));
    assert_true(oom_log_take(&log, KILLED("3", "21", "caf\\xc3\\xa9 (2)"), &tree, ledger, name));
    assert_string_equal(name, "café (2)");

    assert_false(oom_log_take(&log, KILLED("3", "22", "sort"), &tree, ledger, name));
    ledger_count_processes(ledger, &(struct process){22, .name = "sort"}, 1);
    assert_true(oom_log_take(&log, KILLED("3", "22", "sort"), &tree, ledger, name));
}

TEST(the_report_names_it)
{
    Run *run = killed(SCENE(.seconds = 48, .memory = "1000"));

    SET_FIELD(run->reports[0], first_oom_ms, 40000);
    run->reports[0]->oom_victim = arena_strdup(&scratch, "sort");
    begin_store();
    store_run(run, 1, 0);
    assert_contains(query("1"), "\nThe process that was killed was \"sort\".\n");
    assert_contains(query("--list -n -o oom_victim 1"), "sort");
}

// Step 1 had a task end with that status after so many seconds, and hung on until the job's end.
static Run *with_failed_task(Run *run, int wait_status, double failed)
{
    Report *report = run->reports[0];

    add_ended_step(report, 1, (double)report->end_ms / 1000, wait_status);
    SET_FIELD(report->steps[report->n_steps - 1], failed_ms, llround(failed * 1000));
    return run;
}

TEST(a_step_that_failed_long_before_the_end_is_named_and_marked)
{
    Run *run = with_failed_task(half_busy(), SIGILL, 1200);

    run->records[0]->state = arena_strdup(&scratch, "TIMEOUT");
    begin_store();
    store_run(run, 1, 0);

    assert_contains(query("1"),
                    "Step 1 (sh) failed first, on n1 at 00:20:00, with signal 4: an illegal");
    assert_contains(query("1"), "That suggests a build for a newer CPU than n1 has");
    assert_contains(query("--plot=cpu 1"), " ^ step 1 failed\n");
    assert_contains(query("--html 1"), "time&#34;:1200,&#34;label&#34;:&#34;step 1 failed");
    assert_int_equal(count_of(query("--series 1"), "  step 1 failed\n"), 1);
    assert_int_equal(count_of(query("--series --csv 1"), ",step 1 failed\n"), 1);
    assert_int_equal(count_of(query("--series --json 1"), "\"event\": \"step 1 failed\""), 1);
}

TEST(of_nodes_that_fail_together_the_crash_is_the_cause)
{
    Run *crash = SCENE("-n2", "n[1-2]", "FAILED", .srun_tasks = 1),
        *even = SCENE("-n2", "n[1-2]", "FAILED", .srun_tasks = 1);

    add_ended_step(crash->reports[0], 0, 100, 17 << 8);
    add_ended_step(crash->reports[1], 0, 101, SIGSEGV);
    add_ended_step(even->reports[0], 0, 100, 17 << 8);
    add_ended_step(even->reports[1], 0, 101, 3 << 8);
    begin_store();
    store_run(crash, 1, 0);
    store_run(even, 2, 0);
    assert_contains(query("1"), "failed first, on n2 at 00:01:40, with signal 11");
    assert_contains(query("2"), "failed first, on several nodes at 00:01:40");
}

TEST(one_that_slurm_ended_is_no_cause)
{
    begin_store();
    store_run(with_failed_task(SCENE(.state = "CANCELLED"), 1 << 8, 3600), 1, 0);
    assert_contains(query("1"), "was cancelled");
    assert_null(strstr(query("1"), "failed"));
}

TEST(a_scripts_own_signal_is_in_plain_words)
{
    static const struct {
        int wait_status;
        const char *words;
    } cases[] = {{(128 + SIGILL) << 8, "a build for a newer CPU than n1 has"},
                 {SIGSEGV, "crashed (signal 11: a segmentation fault)"},
                 {SIGXFSZ, "was ended (signal 25: the file size limit of ulimit)"},
                 {(128 + SIGPIPE) << 8, "failed (exit code 141: a broken pipe)"},
                 {255 << 8, "failed (exit code 255) after"}};

    begin_store();
    for (uint32_t i = 0; i < LENGTH(cases); i++) {
        Run *run = SCENE(.state = "FAILED");
        run->reports[0]->batch_wait_status = cases[i].wait_status;
        store_run(run, i + 1, 0);
        assert_contains(query(arena_printf(&scratch, "%u", i + 1)), cases[i].words);
    }
}

RUN_TESTS(CASE(the_victim_is_the_one_in_the_jobs_cgroup_or_among_its_processes),
          CASE(the_report_names_it),
          CASE(a_step_that_failed_long_before_the_end_is_named_and_marked),
          CASE(of_nodes_that_fail_together_the_crash_is_the_cause),
          CASE(one_that_slurm_ended_is_no_cause), CASE(a_scripts_own_signal_is_in_plain_words))
