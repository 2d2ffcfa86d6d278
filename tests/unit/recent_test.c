// SPDX-License-Identifier: GPL-2.0-or-later
// A running job's last minutes, from the ledger's readings to a list.
#include <time.h>

#include "common/store/store.h"
#include "tests/unit/reader.h"

#define TICK 10

struct node {
    struct ledger *ledger;
    struct ledger_step step;
    struct values so_far;
    int64_t now_ms;
};

struct load {
    double cores, bytes_per_second, gpus[2];
    const char *process;
};

static struct node begin_node(const char *name, const char *nodes, size_t count, int gpus)
{
    struct node node = {make_ledger(720, TICK * SECOND_MS), .now_ms = at_ms(0)};
    Record *record = make_record(nodes, 4, 1000, 0, 0);

    snprintf(node.ledger->node, sizeof node.ledger->node, "%s", name);
    node.ledger->id = (uint64_t)name[1];
    node.step = (struct ledger_step){
        .id = name[1] == '1' ? STEP_BATCH : 0, .start_ms = node.now_ms, .read_ms = node.now_ms};
    assert_int_equal(record->n_node_cpus, count);
    record->state = NULL;
    record->has_end_time = record->has_submit_time = record->has_wait_status = false;
    ledger_set_record(node.ledger, record);
    ledger_begin_step(node.ledger, &node.step, TICK * SECOND_MS);
    for (int gpu = 0; gpu < gpus; gpu++)
        ledger_hold_gpu(node.ledger, (uint32_t)gpu, node.now_ms);
    ledger_watch_gpus(node.ledger, node.now_ms);
    return node;
}

static void tick(struct node *node, struct load load)
{
    struct values *so_far = &node->so_far, memory = {0};
    struct process process = {.pid = 5, .seen_ms = node->now_ms += TICK * SECOND_MS};

    values_set(so_far, METRIC_CPU, so_far->of[METRIC_CPU] + (uint64_t)(load.cores * TICK * 1e6));
    values_set(so_far, METRIC_READ,
               so_far->of[METRIC_READ] + (uint64_t)(load.bytes_per_second * TICK));
    ledger_count_step(node->ledger, &node->step, so_far, node->now_ms);
    values_set(&memory, METRIC_MEMORY, (load.cores > 0 ? 500 : 300) * MIB);
    ledger_count(node->ledger, &memory, node->now_ms, node->now_ms);
    snprintf(process.name, sizeof process.name, "%s", load.process ? load.process : "sh");
    ledger_count_processes(node->ledger, &process, 1);
    for (uint32_t i = 0; i < node->ledger->gpu_count; i++) {
        struct gpu_sample sample = gpu_sample_unknown();
        sample.busy = load.gpus[i];
        sample.busy_ms = sample.exact_ms = TICK * SECOND_MS;
        ledger_count_gpu(node->ledger, &node->ledger->gpus[i], &sample, node->now_ms);
    }
}

static void run_for(struct node *node, int seconds, struct load load)
{
    for (int passed = 0; passed < seconds; passed += TICK)
        tick(node, load);
}
#define RUN_FOR(node, seconds, ...) run_for(node, seconds, (struct load){__VA_ARGS__})

static Report *report_of(const struct node *node)
{
    return ledger_report(&scratch, node->ledger, node->now_ms, node->now_ms - at_ms(0));
}

// `other` may be NULL.
static struct recent_figures recent_at(const struct node *node, const struct node *other, int later)
{
    int64_t now_ms = node->now_ms + later * SECOND_MS;
    struct summary *summary =
        summarize(&scratch, RUN_OF(report_of(node), other ? report_of(other) : NULL), now_ms);

    summary_catch_up(summary, (double)now_ms / 1000);
    return summary->recent;
}

TEST(a_job_that_hung_after_a_month_is_idle_to_the_reading)
{
    struct node node = begin_node("n1", "n1", 1, 0);

    RUN_FOR(&node, 30 * 86400, .cores = 4);
    assert_near(recent_at(&node, NULL, 0).idle_seconds, 0, 0);
    assert_near(recent_at(&node, NULL, 0).cpu_cores, 4, 0);
    RUN_FOR(&node, 60, .cores = 0);
    assert_near(recent_at(&node, NULL, 0).cpu_cores, 2, 0);
    RUN_FOR(&node, 60, .cores = 0);
    assert_near(recent_at(&node, NULL, 0).cpu_cores, 0, 0);
    RUN_FOR(&node, 3480, .cores = 0);

    const struct recent_figures recent = recent_at(&node, NULL, 20);
    assert_near(recent.idle_seconds, 3600, 0);
    assert_near(recent.cpu_cores, 0, 0);
    assert_near(recent.memory_bytes, 300 * MIB, 0);
    assert_true(isnan(recent.gpus_busy) && isnan(recent.gpu_idle_seconds));
    RUN_FOR(&node, 10, .cores = 1);
    assert_near(recent_at(&node, NULL, 0).idle_seconds, 0, 0);
}

TEST(a_monitor_does_not_end_idleness_but_a_copy_does)
{
    struct node node = begin_node("n1", "n1", 1, 0);

    for (int i = 0; i < 12; i++) {
        RUN_FOR(&node, 290, .cores = 0.01);
        RUN_FOR(&node, 10, .cores = 0.4, .bytes_per_second = 200 * KIB);
    }
    assert_near(recent_at(&node, NULL, 0).idle_seconds, 3600, 0);
    RUN_FOR(&node, 20, .cores = 0.02, .bytes_per_second = MIB);
    assert_near(recent_at(&node, NULL, 0).idle_seconds, 0, 0);
}

TEST(one_busy_gpu_keeps_the_job_busy_while_the_other_is_idle)
{
    struct node node = begin_node("n1", "n1", 1, 2);

    RUN_FOR(&node, 600, .gpus = {0.9, 0.9});
    RUN_FOR(&node, 4000, .gpus = {0.5, 0});

    const struct recent_figures recent = recent_at(&node, NULL, 0);
    assert_near(recent.idle_seconds, 0, 0);
    assert_near(recent.gpu_idle_seconds, 4000, 0);
    assert_near(recent.gpus_busy, 0.5, 0);
}

TEST(time_in_which_a_gpu_was_not_read_is_not_idle)
{
    struct node node = begin_node("n1", "n1", 1, 1);

    RUN_FOR(&node, 4000, .gpus = {0});
    RUN_FOR(&node, 4000, .gpus = {NAN});
    struct recent_figures recent = recent_at(&node, NULL, 0);
    assert_true(isnan(recent.idle_seconds) && isnan(recent.gpu_idle_seconds) &&
                isnan(recent.gpus_busy));
    RUN_FOR(&node, 100, .gpus = {0});
    recent = recent_at(&node, NULL, 0);
    assert_near(recent.idle_seconds, 100, 0);
    assert_near(recent.gpu_idle_seconds, 100, 0);
}

TEST(suspension_and_a_lost_step_are_not_idle)
{
    struct node node = begin_node("n1", "n1", 1, 0);
    struct ledger_step other = {.id = 0};

    RUN_FOR(&node, 100, .cores = 1);
    ledger_set_suspended(node.ledger, true, node.now_ms);
    RUN_FOR(&node, 5000, .cores = 0);
    assert_true(isnan(recent_at(&node, NULL, 0).idle_seconds));
    ledger_set_suspended(node.ledger, false, node.now_ms);
    RUN_FOR(&node, 30, .cores = 0);
    assert_near(recent_at(&node, NULL, 0).idle_seconds, 30, 0);
    other.start_ms = other.read_ms = node.now_ms;
    ledger_begin_step(node.ledger, &other, TICK * SECOND_MS);
    ledger_lose_step(node.ledger, ledger_find_step(node.ledger, 0));
    assert_true(isnan(recent_at(&node, NULL, 0).idle_seconds));
}

TEST(a_node_that_falls_silent_makes_the_figures_unknown)
{
    struct node first = begin_node("n1", "n[1-2]", 2, 0), second = begin_node("n2", "n[1-2]", 2, 0);

    RUN_FOR(&first, 4000, .process = "srun");
    assert_true(isnan(recent_at(&first, NULL, 0).idle_seconds));
    RUN_FOR(&second, 1000, .cores = 3);
    RUN_FOR(&second, 2980, .cores = 0);
    assert_near(recent_at(&first, &second, 0).idle_seconds, 2980, 0);
    assert_near(recent_at(&first, &second, 0).memory_bytes, 600 * MIB, 0);
    RUN_FOR(&first, 200, .process = "srun");

    const struct recent_figures recent = recent_at(&first, &second, 0);
    assert_true(isnan(recent.idle_seconds) && isnan(recent.cpu_cores) &&
                isnan(recent.memory_bytes));
}

TEST(a_node_without_steps_is_idle_since_the_last_launcher)
{
    struct node first = begin_node("n1", "n[1-2]", 2, 0);

    RUN_FOR(&first, 1000, .process = "ssh");
    RUN_FOR(&first, 500, .cores = 0);
    assert_near(recent_at(&first, NULL, 0).idle_seconds, 500, 0);
}

// Stores the node's report as if its last reading had been that many seconds ago.
static void store_live(const struct node *node, uint32_t job_id, int age)
{
    Report *report = report_of(node);
    Request request = REQUEST__INIT;
    struct failure failure;
    struct store *store = store_open("db", STORE_WRITE, &failure);

    report->job_id = job_id;
    report->start_ms = (time(NULL) - age) * SECOND_MS - report->end_ms;
    report->environment_record->has_start_time = false;
    request.reports = &report;
    request.n_reports = 1;
    assert_int_equal(
        store_add(store, &(struct delivery){&request, 0}, 1, time(NULL) * SECOND_MS, &failure), 0);
    store_close(store);
}

TEST(the_list_has_the_hung_job_first_and_the_silent_one_last)
{
    struct node busy = begin_node("n1", "n1", 1, 0), hung = begin_node("n1", "n1", 1, 0);

    begin_store();
    RUN_FOR(&busy, 7200, .cores = 0.5);
    RUN_FOR(&hung, 86400, .cores = 4);
    RUN_FOR(&hung, 3600, .cores = 0);
    store_live(&hung, 1, 600);
    store_live(&hung, 2, 5);
    store_live(&busy, 3, 5);
    assert_string_equal(query("-a -s R --sort -Idle --csv -n -o JobID,CPUEff,CoresNow,MemNow,Idle"),
                        "2,0.96,0,314572800,3600\n3,0.125,0.5,524288000,0\n1,0.96,,,\n");
    assert_contains(query("-a -s R"), "CoresNow");
    assert_string_equal(query("--where Idle>=1h -n -o JobID"), "2\n");
    assert_contains(query("2"), "\nIt has been idle for 01:00:00.\n");
    assert_contains(query("--json 2"), "\"idle_seconds\": 3600");
    assert_contains(query("--json 1"), "\"idle_seconds\": null");
    assert_int_equal(count_of(query("1"), "last 2 minutes"), 0);
}

RUN_TESTS(CASE(a_job_that_hung_after_a_month_is_idle_to_the_reading),
          CASE(a_monitor_does_not_end_idleness_but_a_copy_does),
          CASE(one_busy_gpu_keeps_the_job_busy_while_the_other_is_idle),
          CASE(time_in_which_a_gpu_was_not_read_is_not_idle),
          CASE(suspension_and_a_lost_step_are_not_idle),
          CASE(a_node_that_falls_silent_makes_the_figures_unknown),
          CASE(a_node_without_steps_is_idle_since_the_last_launcher),
          CASE(the_list_has_the_hung_job_first_and_the_silent_one_last))
