// SPDX-License-Identifier: GPL-2.0-or-later
// Alarms for sick nodes, and none for sound ones.
#include <stdlib.h>

#include "common/analysis/advice/node_signs.h"
#include "tests/unit/reader.h"

#define SIGNS EVER "--sick-nodes --csv -n -o Node,Compared,Slow,Alarm"

static Run *add(const char *name, const char *node, int seconds, const char *state)
{
    return owned(SCENE(.nodes = node, .seconds = seconds, .state = state), "ann", 7, name);
}

// Four runs on n1 and then, `later` seconds on, four on n2.
static void add_pairs(const char *name, int on_n2, const char *state, int64_t later)
{
    static uint32_t id;

    for (int i = 0; i < 4; i++) {
        store_run(add(name, "n1", 600 + 10 * i, NULL), ++id, 0);
        store_run(add(name, "n2", on_n2 + 10 * i, state), ++id, later);
    }
}

TEST(like_times_and_unlike_jobs_raise_no_alarm)
{
    begin_store();
    add_pairs("same", 650, NULL, 0);
    add_pairs("wrap", 3000, NULL, 0);
    assert_string_equal(query(SIGNS), "n1,4,0,\nn2,4,0,\n");
    assert_contains(query(EVER "--sick-nodes"), "No alarm on 2 nodes.");
}

// Tasks 1 to 4 run on n1, and the larger ones from 5 on fill n2.
static void add_sweep(uint32_t array, uint32_t uid, double cpu_stall)
{
    for (uint32_t task = 1; task <= 8; task++) {
        Run *run = add("sweep", task <= 4 ? "n1" : "n2", task <= 4 ? 600 : 1800, NULL);
        run->records[0]->uid = uid;
        SET_FIELD(run->records[0], array_job_id, array);
        SET_FIELD(run->records[0], array_task_id, task);
        set_total(run->reports[0], METRIC_CPU_STALL, task <= 4 ? 1 : cpu_stall);
        store_run(run, array + task % 8, 0);
    }
}

TEST(a_sorted_sweep_raises_no_alarm_unless_another_user_is_slow_there_too)
{
    begin_store();
    add_sweep(100, 7, 3);
    assert_string_equal(query(SIGNS), "n1,4,0,\nn2,4,4,\n");
    add_sweep(200, 8, 3);
    assert_string_equal(query(SIGNS), "n2,8,8,slow runs\nn1,8,0,\n");
}

TEST(runs_that_waited_for_a_cpu_were_not_simply_larger)
{
    begin_store();
    add_sweep(100, 7, 1200);
    assert_string_equal(query(SIGNS), "n2,4,4,slow runs\nn1,4,0,\n");
}

TEST(one_job_that_grew_later_raises_no_alarm_by_itself)
{
    begin_store();
    add_pairs("grown", 1800, NULL, 7200);
    assert_string_equal(query(SIGNS), "n1,4,0,\nn2,4,4,\n");
    add_pairs("other", 1800, NULL, 0);
    assert_string_equal(query(SIGNS), "n2,8,8,slow runs\nn1,8,0,\n");
    assert_string_equal(query(SIGNS " -N n2"), "n2,8,8,slow runs\n");
    assert_contains(query(EVER "--sick-nodes"), "  3  slow runs\n");
    assert_contains(query(EVER "--sick-nodes"), "Alarms on 1 of 2 nodes.");
}

TEST(failures_are_the_nodes_only_if_the_job_was_fine_elsewhere_meanwhile)
{
    begin_store();
    add_pairs("tried_out", 5, "FAILED", -7200);
    assert_string_equal(query(SIGNS " -N n2"), "n2,0,,\n");
    add_pairs("sweep", 5, "FAILED", 100);
    assert_string_equal(query(SIGNS " -N n2"), "n2,0,,failures\n");
}

TEST(stalls_are_the_nodes_only_if_the_job_has_fewer_elsewhere)
{
    begin_store();
    for (uint32_t id = 1; id <= 24; id++) {
        bool is_heavy = id > 12;
        const char *node = (const char *[]){"n1", "n2", "n3"}[id % 3];
        Run *run = add(is_heavy ? "copy" : "sim", is_heavy ? "n1" : node, 600, NULL);
        set_total(run->reports[0], METRIC_IO_STALL, is_heavy ? 500 : id % 3 == 2 ? 180 : 6);
        store_run(run, id, 0);
    }
    assert_string_equal(query(EVER "--sick-nodes --csv -n -o Node,IOStall,Alarm"),
                        "n3,0.3,I/O stalls\nn1,0.6275,\nn2,0.01,\n");
}

TEST(taken_cpus_and_a_lost_node_need_no_comparison)
{
    Run *robbed = add("a", "n1", 600, NULL), *unconfined = add("b", "n2", 600, NULL),
        *lost = add("c", "n[3-4]", 600, "NODE_FAIL");

    begin_store();
    robbed->reports[0]->cores = arena_message(&scratch, &cores__descriptor);
    set_total(robbed->reports[0], METRIC_CPU_TAKEN, 300);
    set_total(unconfined->reports[0], METRIC_CPU_TAKEN, 300);
    lost->records[0]->failed_node = arena_strdup(&scratch, "n4");
    store_run(robbed, 1, 0);
    store_run(unconfined, 2, 0);
    store_run(lost, 3, 0);
    assert_string_equal(query(EVER "--sick-nodes --csv -n -o Node,CPUTaken,Failed,WentDown,Alarm"),
                        "n1,0.5,0,0,CPU taken\nn4,,1,1,went down\nn2,,0,0,\nn3,,1,0,\n");
}

#define NODES 200
#define JOBS 400
#define RUNS_MAX 200

// Jobs of all spreads, some with two sizes of input and some that often fail. Like tasks come in
// batches, each of which Slurm packs onto one node. Node 0 takes `slowdown` times as long.
static void draw_cluster(struct node_signs nodes[NODES], unsigned short seed, double slowdown)
{
    unsigned short state[3] = {seed, 7, (unsigned short)(seed * 31)};
    struct compared_run runs[RUNS_MAX];

    for (int job = 0; job < JOBS; job++) {
        size_t count = 1 + (size_t)(RUNS_MAX * pow(erand48(state), 2)),
               batch = 1 + (size_t)nrand48(state) % 8;
        double spread = pow(erand48(state), 3) * 2, large = job % 4 == 0 ? 0.2 : 0,
               broken = job % 5 == 0 ? 0.2 : 0.01;
        struct compared_run like = {0};
        for (size_t i = 0; i < count; i++) {
            if (i % batch == 0)
                like = (struct compared_run){&nodes[nrand48(state) % NODES],
                                             (uint32_t)job % 50,
                                             0,
                                             1000,
                                             0,
                                             NAN,
                                             {erand48(state) < large ? 3000 : 600,
                                              erand48(state) < large ? 0.5 : 0.02,
                                              erand48(state) < broken}};
            runs[i] = like;
            runs[i].order = (double)i;
            runs[i].values[SIGN_SLOW] *= exp(spread * (erand48(state) - erand48(state))) *
                                         (like.node == nodes ? slowdown : 1);
        }
        assert_int_equal(node_signs_compare(runs, count), 0);
    }
}

TEST(of_many_drawn_clusters_the_slow_node_is_found_and_no_other)
{
    size_t found = 0, false_alarms = 0;

    for (unsigned short seed = 0; seed < 20; seed++) {
        struct node_signs *nodes = arena_array(&scratch, NODES, sizeof *nodes);
        draw_cluster(nodes, seed, seed % 2 ? 2 : 1);
        for (size_t node = 0; node < NODES; node++) {
            for (enum sign sign = 0; sign < SIGN_COUNT; sign++) {
                bool is_sick = seed % 2 && node == 0 && sign == SIGN_SLOW;
                *(is_sick ? &found : &false_alarms) +=
                    sign_is_beyond_chance(&nodes[node].tallies[sign], NODES);
            }
        }
    }
    assert_int_equal(found, 10);
    assert_int_equal(false_alarms, 0);
}

RUN_TESTS(CASE(like_times_and_unlike_jobs_raise_no_alarm),
          CASE(a_sorted_sweep_raises_no_alarm_unless_another_user_is_slow_there_too),
          CASE(runs_that_waited_for_a_cpu_were_not_simply_larger),
          CASE(one_job_that_grew_later_raises_no_alarm_by_itself),
          CASE(failures_are_the_nodes_only_if_the_job_was_fine_elsewhere_meanwhile),
          CASE(stalls_are_the_nodes_only_if_the_job_has_fewer_elsewhere),
          CASE(taken_cpus_and_a_lost_node_need_no_comparison),
          CASE(of_many_drawn_clusters_the_slow_node_is_found_and_no_other))
