// SPDX-License-Identifier: GPL-2.0-or-later
// Advice keeps to the request as it was typed, and to the site's limits.
#include "tests/unit/gist.h"

#include "common/analysis/summary/extra_cpus.h"

static SiteLimits *site(Run *run)
{
    return run->reports[0]->environment_record->limits;
}

static Run *max_per_cpu(Run *run, uint32_t mib)
{
    site(run)->max_mib_per_cpu = mib;
    return run;
}

// Slurm's record has the allocation, whatever was typed.
static Run *typed(Run *run, const char *options)
{
    run->reports[0]->environment_record->typed_options =
        options ? arena_strdup(&scratch, options) : NULL;
    return run;
}

static const struct summary *summary_of(const Run *run)
{
    return summarize(&scratch, run, at_ms(1e6));
}

TEST(cpus_that_came_with_the_memory_are_not_blamed)
{
    Run *run = max_per_cpu(
        SCENE("-c1 --mem-per-cpu=800", .cpus = 4, .memory_mib = 800, .memory = "650"), 200);
    Run *asked = max_per_cpu(
        SCENE("-c4 --mem-per-cpu=200", .cpus = 4, .memory_mib = 800, .memory = "650"), 200);

    assert_gist(run, "|");
    assert_int_equal(summary_extra_cpus(summary_of(run)), EXTRA_FOR_MEMORY);
    assert_near(summary_of(run)->cpu_unused_seconds, 0, 0);
    assert_gist(asked, "|");
    assert_near(summary_of(asked)->cpu_unused_seconds, 0, 0);
}

TEST(fewer_cpus_are_offered_only_with_memory_that_slurm_gives_on_them)
{
    assert_gist(
        max_per_cpu(SCENE("-c8 --mem=800", .cpus = 8, .memory_mib = 800, .memory = "300"), 200),
        "serial_program too_much_memory | --cpus-per-task=8>--cpus-per-task=2 "
        "--mem=800M>--mem=400M");
    assert_gist(
        max_per_cpu(SCENE("-c1 --mem-per-cpu=1600", .cpus = 8, .memory_mib = 1600, .memory = "300"),
                    200),
        "too_much_memory | --mem-per-cpu=1600M>--mem-per-cpu=400M");
    assert_gist(
        max_per_cpu(
            killed(SCENE("--mem=10000", .cpus = 50, .memory_mib = 10000, .memory = "10000")), 200),
        "out_of_memory | --mem=10000M>--mem=12800M");
}

TEST(a_default_for_gpus_is_never_quoted)
{
    Run *run = SCENE("--mem-per-gpu=300", .memory_mib = 1500, .memory = "80");

    add_gpu(run->reports[0], 0.9, 1000);
    assert_gist(typed(run, "gres=gres/gpu:1 mem=1500"), "too_much_memory | --mem=1500M>--mem=100M");
    assert_gist(typed(run, "gres=gres/gpu:1"), "|");
}

TEST(gres_keeps_its_type_and_its_other_items)
{
    static const char *const cases[][2] = {
        {"gres=gres/gpu:2,gres/lscratch:50", " --gres=gpu:2,lscratch:50>--gres=gpu:1,lscratch:50"},
        {"gres=gres:tmp:5G,gres:gpu:a100:2", " --gres=tmp:5G,gpu:a100:2>--gres=tmp:5G,gpu:a100:1"},
        {"gpus=a100:2 gres=gres/tmp:5", " --gpus=a100:2>--gpus=a100:1"},
        {"gpus-per-node=2", " --gpus-per-node=2>--gpus-per-node=1"},
        {"gres=gres/gpu:a100:1,gres/gpu:v100:1", ""},
        {"gres=gres/gpu:2 gpu-bind", ""},
        {"gpus=2 ntasks-per-gpu", ""},
    };

    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_gist(typed(with_gpus(SCENE(.busy = "1"), 0.8, 0, 0),
                          arena_printf(&scratch, "mem=1000 %s", cases[i][0])),
                    arena_printf(&scratch, "idle_gpus |%s", cases[i][1]));
    assert_gist(
        typed(with_gpus(SCENE(.busy = "1"), 0, 0, 0), "mem=1000 gres=gres/gpu:2,gres/tmp:5"),
        "idle_gpus | --gres=gpu:2,tmp:5>--gres=tmp:5");
}

TEST(nodes_stay_where_slurm_would_refuse_fewer)
{
    const struct scene scene = {"-c4 --mem=1000", "n[1-2]", .cpus = 4, .busy = "1"};
    const char fewer_cpus[] = "idle_nodes | --cpus-per-task=4>--cpus-per-task=1";
    Run *least = make_scene(scene), *unknown = make_scene(scene), *several = make_scene(scene);

    site(least)->min_nodes = 2;
    site(unknown)->min_nodes = 0;
    site(several)->checks_all_partitions = true;
    assert_gist(least, fewer_cpus);
    assert_gist(typed(SCENE("--mem-per-cpu=250 default", "n[1-2]", .cpus = 4, .memory = "100"),
                      "nodelist cpus-per-task=4"),
                fewer_cpus);
    assert_contains(advice_of(least).notes[0].text, "no job of under 2 nodes");
    assert_gist(unknown, fewer_cpus);
    assert_gist(typed(several, "nodes=2 cpus-per-task=4 mem=1000 partition=a,b"), fewer_cpus);
    assert_gist(typed(make_scene(scene), "nodelist cpus-per-task=4 mem=1000"), fewer_cpus);
    assert_gist(typed(make_scene(scene), "nodes=2-4 cpus-per-task=4 mem=1000"),
                "idle_nodes | --nodes=2-4>--nodes=1 --cpus-per-task=4>--cpus-per-task=1");
}

TEST(no_more_is_offered_than_is_known_to_be_allowed)
{
    Run *dynamic = killed(SCENE(.memory = "1000"));

    site(dynamic)->node_memory_mib = 0;
    assert_gist(dynamic, "out_of_memory |");
    assert_gist(SCENE("--mem=1000 --deadline", .state = "TIMEOUT", .limit = 3600),
                "time_limit_reached |");
}

TEST(what_cannot_be_known_is_named)
{
    Run *cores = SCENE("-c4 --mem=1000", .cpus = 4), *time = SCENE(.limit = 86400);

    site(cores)->limits_more = site(time)->limits_more = true;
    assert_contains(advice_of(cores).changes.cautions[0].chars, "QOS");
    assert_int_equal(advice_of(time).changes.caution_count, 0);
    assert_true(advice_of(time).changes.are_in_script);
    assert_false(advice_of(typed(time, "mem=1000 +time=1-00:00:00")).changes.are_in_script);
    assert_contains(advice_of(typed(time, "mem=1000 $time=1-00:00:00")).changes.cautions[0].chars,
                    "SBATCH_TIMELIMIT");
}

TEST(the_time_limit_stays_above_its_minimum_and_its_warning)
{
    assert_gist(SCENE("--mem=1000 --time-min=01:00:00", .seconds = 25, .limit = 86400),
                "long_time_limit | --time=1-00:00:00>--time=02:00:00");
    assert_gist(SCENE("--mem=1000 --signal=B:USR1@900", .seconds = 25, .limit = 86400),
                "long_time_limit | --time=1-00:00:00>--time=00:20:00");
    assert_gist(typed(SCENE(.seconds = 25, .limit = 86400), "mem=1000"),
                "long_time_limit | >--time=00:10:00");
    assert_gist(typed(SCENE(.state = "TIMEOUT", .limit = 3600), "mem=1000 time=1-0 time-min=30"),
                "time_limit_reached | --time-min=00:30:00>--time-min=02:00:00");
}

TEST(a_job_that_dies_of_its_warning_has_run_out_of_time)
{
    Run *run =
        SCENE("--mem=1000 --signal=B:USR2@30", .state = "FAILED", .seconds = 72, .limit = 120);

    run->reports[0]->batch_wait_status = 140 << 8;
    assert_gist(run, "time_limit_reached | --time=00:02:00>--time=00:10:00");
    assert_contains(REQUEST_FOR(run), "--time=00:02:00>--time=00:10:00");
    run->records[0]->time_limit_seconds = 3600;
    assert_gist(run, "|");
}

TEST(whole_nodes_that_the_site_forced_are_not_blamed)
{
    Run *forced = SCENE("-c1 --exclusive --mem=1000", .cpus = 64), *threads = SCENE(.busy = "2");

    assert_gist(typed(forced, "cpus-per-task=1 mem=1000"), "|");
    assert_int_equal(summary_extra_cpus(summary_of(forced)), EXTRA_FROM_SITE);
    assert_gist(typed(forced, "cpus-per-task=32 mem=1000"), "serial_program |");
    site(threads)->threads_per_cpu = 2;
    assert_gist(threads, "|");
}

TEST(mincpus_goes_down_with_the_cpus)
{
    assert_gist(typed(SCENE(.cpus = 8, .busy = "2"), "mincpus=8 mem=1000"),
                "too_many_cores | >--cpus-per-task=2 --mincpus=8>--mincpus=2");
    assert_gist(SCENE("-n8 --mincpus=8 --mem=1000", .cpus = 8),
                "serial_program | --ntasks=8>--ntasks=1 --mincpus=8>--mincpus=1");
}

TEST(a_job_of_the_first_release_gets_only_what_is_safe)
{
    Run *wasteful =
        typed(SCENE("-c8 --mem=8192", .cpus = 8, .memory_mib = 8192, .limit = 86400), NULL);

    assert_gist(wasteful, "serial_program too_much_memory long_time_limit | >--cpus-per-task=1");
    assert_contains(advice_of(wasteful).changes.cautions[0].chars, "not known");
    assert_int_equal(
        advice_of(typed(SCENE("-c8 --mem=1000", .cpus = 8, .srun_tasks = 1), NULL)).changes.count,
        0);
    assert_string_equal(REQUEST_FOR(wasteful), " --mem=8G>--mem=8G >--time=1-00:00:00");
    assert_gist(typed(killed(SCENE(.memory = "1000")), NULL),
                "out_of_memory | --mem=1000M>--mem=2000M");
    assert_gist(typed(SCENE(.state = "TIMEOUT", .limit = 3600), NULL),
                "time_limit_reached | >--time=02:00:00");

    // It may have typed -c1 --mem-per-cpu=1000.
    Run *divided = typed(killed(SCENE("-c4 --mem-per-cpu=250", .cpus = 4, .memory = "1000")), NULL);
    site(divided)->has_min_nodes = false;
    assert_int_equal(advice_of(divided).changes.count, 0);
}

TEST(a_job_that_no_command_submitted_is_advised_from_slurms_record)
{
    Run *run = typed(SCENE("-c8 --mem=8192", .cpus = 8, .memory_mib = 8192, .limit = 86400), NULL);

    SET_FIELD(run->records[0]->request, time_min_seconds, 0);
    assert_int_equal(advice_of(run).changes.count, 1); // as its --signal is not known
    SET_FIELD(run->records[0]->request, warning_seconds, 0);
    assert_gist(run, "serial_program too_much_memory long_time_limit | "
                     "--cpus-per-task=8>--cpus-per-task=1 --mem=8G>--mem=1000M >--time=02:00:00");
    assert_true(advice_of(run).changes.list[2].may_replace);

    // It may have asked for one CPU with 1000M.
    run = typed(killed(SCENE("-c4 --mem-per-cpu=250", .cpus = 4, .memory = "1000")), NULL);
    SET_FIELD(run->records[0]->request, time_min_seconds, 0);
    SET_FIELD(run->records[0]->request, warning_seconds, 0);
    assert_int_equal(advice_of(run).changes.count, 1);
    SET_FIELD(site(run), max_mib_per_cpu, 300);
    assert_int_equal(advice_of(run).changes.count, 0);
}

TEST(a_block_offers_no_less_if_the_job_may_have_been_preempted)
{
    Run *run = SCENE(.limit = 86400, .srun_tasks = 1);

    site(run)->gives_grace_time = true;
    assert_int_equal(advice_of(run).changes.count, 1);
    SET_FIELD(run->reports[0]->environment_record, time_limit_seconds, 86400);
    run->n_records = 0;
    assert_int_equal(advice_of(run).changes.count, 0);
    assert_contains(advice_of(run).changes.cautions[0].chars, "preempted");
}

TEST(a_forged_request_cannot_put_text_into_a_line)
{
    assert_gist(typed(with_gpus(SCENE(.busy = "1"), 0.8, 0, 0), "mem=1000 gres=gpu:2,x;rm\033[2J"),
                "idle_gpus | --gres=gpu:2,x>--gres=gpu:1,x");
}

static Run *after(Run *run, Outcome outcome, uint32_t cpus, uint64_t mib, int64_t limit)
{
    Namesake *other = arena_message(&scratch, &namesake__descriptor);

    run->namesakes = arena_array(&scratch, run->n_namesakes = 1, sizeof(void *));
    run->namesakes[0] = other;
    other->job_id = 5;
    other->outcome = outcome;
    other->nodes = 1;
    other->cpus = cpus;
    other->memory_mib = mib;
    other->time_limit_seconds = limit;
    other->elapsed_seconds = outcome == OUTCOME__OUT_OF_TIME ? limit : 30;
    return run;
}

TEST(a_request_that_failed_for_the_name_is_not_offered_again)
{
    const struct scene roomy = {"--mem=1600", .memory_mib = 1600, .memory = "280"};
    const struct scene wide = {"-c8 --mem-per-cpu=200", .cpus = 8, .memory_mib = 1600,
                               .memory = "280"};

    assert_gist(after(make_scene(roomy), OUTCOME__FAILED, 1, 1600, 7200),
                "too_much_memory | --mem=1600M>--mem=350M");
    assert_gist(after(make_scene(roomy), OUTCOME__FAILED, 1, 350, 7200), "too_much_memory |");
    assert_contains(
        advice_of(after(make_scene(roomy), OUTCOME__FAILED, 1, 350, 7200)).notes[0].text,
        "has failed with less");
    assert_gist(after(make_scene(roomy), OUTCOME__OUT_OF_MEMORY, 1, 350, 7200),
                "too_much_memory | --mem=1600M>--mem=700M");
    assert_gist(after(make_scene(wide), OUTCOME__FAILED, 1, 350, 7200),
                "serial_program too_much_memory |");
    assert_gist(after(make_scene(wide), OUTCOME__OUT_OF_MEMORY, 1, 350, 7200),
                "serial_program too_much_memory | --cpus-per-task=8>--cpus-per-task=1 "
                "--mem-per-cpu=200M>--mem-per-cpu=700M");
    assert_gist(after(SCENE(.limit = 86400), OUTCOME__OUT_OF_TIME, 1, 1000, 7200),
                "long_time_limit | --time=1-00:00:00>--time=04:00:00");
    assert_gist(after(killed(SCENE(.memory = "1000")), OUTCOME__OUT_OF_MEMORY, 1, 2000, 7200),
                "out_of_memory | --mem=1000M>--mem=4000M");
}

static Run *after_success(const char *options, Run *run, uint32_t cpus, uint64_t mib)
{
    after(run, OUTCOME__SUCCEEDED, cpus, mib, 7200)->namesakes[0]->typed_options =
        options ? arena_strdup(&scratch, options) : NULL;
    return run;
}

TEST(a_run_that_fails_with_less_is_sent_back)
{
    const struct scene small = {"-n1 --mem=350", .state = "FAILED", .memory_mib = 350,
                                .memory = "90"};

    assert_gist(after_success("nodes=2 ntasks=16 mem-per-cpu=100 gres=gres/gpu:1",
                              make_scene(small), 16, 1600),
                "failed_with_less | >--nodes=2 --ntasks=1>--ntasks=16 --mem=350M> "
                ">--mem-per-cpu=100M >--gres=gpu:1");
    assert_gist(after_success(NULL, make_scene(small), 4, 1600),
                "failed_with_less | --mem=350M>--mem=1600M");
    assert_gist(after_success("mem=350", make_scene(small), 1, 350), "|");
}

TEST(a_run_that_succeeded_is_not_raised_to_what_another_lacked)
{
    assert_gist(after(SCENE(.memory = "980"), OUTCOME__OUT_OF_MEMORY, 1, 65536, 7200),
                "near_memory_limit | --mem=1000M>--mem=1250M");
}

TEST(what_an_admin_or_the_site_changed_is_not_asked_for)
{
    Run *extended = typed(SCENE(.seconds = 3 * 86400, .limit = 14 * 86400), "mem=1000 time=2-0");

    assert_gist(extended, "long_time_limit |");
    assert_string_equal(REQUEST_FOR(extended), " >--cpus-per-task=1 --mem=1000M>--mem=1000M");
    assert_gist(typed(SCENE(.state = "TIMEOUT", .seconds = 172800, .limit = 172800),
                      "mem=1000 time=7-0 time-min=1-0"),
                "time_limit_reached |");
    assert_gist(typed(killed(SCENE(.memory = "1000")), "mem=16000"), "out_of_memory |");
}

TEST(idle_nodes_go_even_where_the_cores_must_stay)
{
    const struct scene scene = {"-c64 --mem=1000", "n[1-4]", .cpus = 64, .busy = "64"};
    Run *whole = make_scene(scene);

    site(whole)->whole_nodes = true;
    assert_gist(make_scene(scene), "idle_nodes | --nodes=4>--nodes=1");
    assert_gist(whole, "idle_nodes | --nodes=4>--nodes=1");
}

TEST(one_thread_needs_no_more_time_on_fewer_cores)
{
    const struct scene scene = {"-c32 --mem=1000 --reservation", .cpus = 32, .seconds = 4000,
                                .limit = 7200};

    assert_gist(with_threads(make_scene(scene), 1, 32),
                "serial_program | --cpus-per-task=32>--cpus-per-task=1");
    assert_contains(advice_of(with_threads(make_scene(scene), 8, 32)).notes[0].text,
                    "twice as long");
}

TEST(a_roll_up_is_a_whole_request_and_needs_more_than_a_trial)
{
    const struct scene trial = {"--mem=8192", .memory_mib = 8192, .seconds = 2, .limit = 86400};

    assert_contains(REQUEST_FOR(make_scene(trial)), "--mem=8G>--mem=8G");
    assert_contains(REQUEST_FOR(make_scene(trial), make_scene(trial), make_scene(trial)),
                    ">--mem=1000M");
    assert_contains(
        REQUEST_FOR(SCENE("--nodes=1 -n8 --mem=1000", .cpus = 8, .busy = "8", .peers = 8)),
        ">--nodes=1 ");
}

RUN_TESTS(CASE(cpus_that_came_with_the_memory_are_not_blamed),
          CASE(fewer_cpus_are_offered_only_with_memory_that_slurm_gives_on_them),
          CASE(a_default_for_gpus_is_never_quoted), CASE(gres_keeps_its_type_and_its_other_items),
          CASE(nodes_stay_where_slurm_would_refuse_fewer),
          CASE(no_more_is_offered_than_is_known_to_be_allowed), CASE(what_cannot_be_known_is_named),
          CASE(the_time_limit_stays_above_its_minimum_and_its_warning),
          CASE(a_job_that_dies_of_its_warning_has_run_out_of_time),
          CASE(whole_nodes_that_the_site_forced_are_not_blamed),
          CASE(mincpus_goes_down_with_the_cpus),
          CASE(a_job_of_the_first_release_gets_only_what_is_safe),
          CASE(a_job_that_no_command_submitted_is_advised_from_slurms_record),
          CASE(a_block_offers_no_less_if_the_job_may_have_been_preempted),
          CASE(a_forged_request_cannot_put_text_into_a_line),
          CASE(a_request_that_failed_for_the_name_is_not_offered_again),
          CASE(a_run_that_fails_with_less_is_sent_back),
          CASE(a_run_that_succeeded_is_not_raised_to_what_another_lacked),
          CASE(what_an_admin_or_the_site_changed_is_not_asked_for),
          CASE(idle_nodes_go_even_where_the_cores_must_stay),
          CASE(one_thread_needs_no_more_time_on_fewer_cores),
          CASE(a_roll_up_is_a_whole_request_and_needs_more_than_a_trial))
