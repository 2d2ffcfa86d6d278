// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/advice/node_signs.h"

#include <math.h>
#include <stdlib.h>

#define ELSEWHERE_MIN 3
#define BAD_RUNS_MIN 3

#define SLOW_FACTOR 1.5
#define SLOW_SECONDS_MIN 5
#define STALL_SHARE_MIN 0.15
#define STARVED_SHARE 0.25

// Of a job with more good runs, this many stand for the rest.
#define LOOKS_MAX 1000

// Slurm packs like tasks onto a node, and users change their input. So one job's runs on a node
// weigh as this many at most, and any run has at least this chance to be bad.
#define TRIALS_OF_A_JOB 4
#define CHANCE_MIN 0.1

// For each sign, over all nodes together.
#define FALSE_ALARMS 0.01

struct ranked {
    const struct compared_run *run;
    double value;
    size_t rank;
};

// One job's runs, by value, and those of one node among them.
struct rivals {
    enum sign sign;
    const struct ranked *all, *own;
    size_t count, own_count;
    double logs; // of all their values, added up
};

static int by_value(const void *left, const void *right)
{
    return COMPARE(((const struct ranked *)left)->value, ((const struct ranked *)right)->value);
}

static int by_node(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;

    return a->run->node != b->run->node ? COMPARE((uintptr_t)a->run->node, (uintptr_t)b->run->node)
                                        : COMPARE(a->rank, b->rank);
}

static double quantile_elsewhere(const struct rivals *rivals, double share)
{
    size_t rank = (size_t)round(share * (double)(rivals->count - rivals->own_count - 1));

    for (size_t i = 0; i < rivals->own_count && rivals->own[i].rank <= rank; i++)
        rank++;
    return rivals->all[rank].value;
}

// The value from which a run is bad. The more the runs elsewhere differ, the higher it is.
static double bound_of(const struct rivals *rivals)
{
    double low = quantile_elsewhere(rivals, 0.25), median = quantile_elsewhere(rivals, 0.5),
           high = quantile_elsewhere(rivals, 0.75);

    if (rivals->sign == SIGN_SLOW)
        return fmax(fmax(SLOW_FACTOR * median, median + SLOW_SECONDS_MIN),
                    high * pow(high / fmax(low, 1), 1.5));
    return rivals->sign == SIGN_STALLED ? fmax(2 * high, median + STALL_SHARE_MIN) : 1;
}

static double sum_of_logs(const struct ranked *runs, size_t count)
{
    double sum = 0;

    for (size_t i = 0; i < count; i++)
        sum += log(fmax(runs[i].value, 1));
    return sum;
}

static size_t count_below(const struct ranked *sorted, size_t count, double bound)
{
    size_t low = 0;

    while (low < count) {
        size_t middle = (low + count) / 2;
        if (sorted[middle].value < bound)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

// How a node's bad runs lie among the good ones elsewhere.
struct setting {
    bool is_at_same_time;
    bool is_in_between; // in a sweep, the larger tasks follow each other
    bool has_starved;   // they waited for a CPU, and those did not
};

static struct setting setting_of(const struct rivals *rivals, size_t good, size_t own_good)
{
    struct setting setting = {false, false, false};
    int64_t from = INT64_MAX, to = 0;
    double first = INFINITY, last = -INFINITY, stall = 0, stall_elsewhere = 0, others = 0;

    if (own_good == rivals->own_count)
        return setting;
    for (size_t i = own_good; i < rivals->own_count; i++) {
        const struct compared_run *run = rivals->own[i].run;
        from = MIN(from, run->start_time);
        to = MAX(to, run->end_time);
        first = fmin(first, run->order);
        last = fmax(last, run->order);
        stall += run->cpu_stall / (double)(rivals->own_count - own_good);
    }
    for (size_t i = 0; i < good; i += 1 + good / LOOKS_MAX) {
        const struct compared_run *run = rivals->all[i].run;
        if (run->node == rivals->own->run->node)
            continue;
        setting.is_at_same_time |= run->start_time <= to && run->end_time >= from;
        setting.is_in_between |= run->order > first && run->order < last;
        stall_elsewhere += run->cpu_stall;
        others++;
    }
    setting.has_starved =
        rivals->sign == SIGN_SLOW && stall - stall_elsewhere / others >= STARVED_SHARE;
    return setting;
}

static void judge_node(const struct rivals *rivals)
{
    struct node_signs *node = rivals->own->run->node;
    struct sign_tally *tally = &node->tallies[rivals->sign];
    double bound = bound_of(rivals);
    size_t good = count_below(rivals->all, rivals->count, bound),
           own_good = count_below(rivals->own, rivals->own_count, bound);
    size_t bad = rivals->own_count - own_good, others = rivals->count - rivals->own_count;
    double chance = ((double)(rivals->count - good - bad) + 0.5) / (double)(others + 1);
    double trials = (double)MIN(rivals->own_count, TRIALS_OF_A_JOB);
    const struct setting setting = setting_of(rivals, good, own_good);
    uint32_t uid = rivals->own->run->uid;

    // People try a script out on the first free node until it works.
    if (rivals->sign == SIGN_FAILED && bad > 0 && !setting.is_at_same_time)
        return;
    if (rivals->sign == SIGN_SLOW) {
        double here = sum_of_logs(rivals->own, rivals->own_count);
        node->log_ratios +=
            here - (rivals->logs - here) / (double)others * (double)rivals->own_count;
    }
    tally->is_the_nodes_doing |= (setting.is_at_same_time && setting.is_in_between) ||
                                 setting.has_starved ||
                                 (bad > 0 && tally->bad_runs > 0 && tally->bad_uid != uid);
    tally->bad_uid = bad > 0 ? uid : tally->bad_uid;
    tally->runs += rivals->own_count;
    tally->bad_runs += bad;
    tally->trials += trials;
    tally->observed += trials * (double)bad / (double)rivals->own_count;
    tally->expected += trials * fmax(chance, CHANCE_MIN);
}

// Both lists have room for all runs.
static void compare_sign(enum sign sign, const struct compared_run *runs, size_t run_count,
                         struct ranked *all, struct ranked *grouped)
{
    size_t count = 0;

    for (const struct compared_run *run = runs; run < runs + run_count; run++)
        if (!isnan(run->values[sign]))
            all[count++] = (struct ranked){run, run->values[sign], 0};
    qsort(all, count, sizeof *all, by_value);
    for (size_t i = 0; i < count; i++)
        grouped[i] = (struct ranked){all[i].run, all[i].value, i};
    qsort(grouped, count, sizeof *grouped, by_node);

    double logs = sum_of_logs(all, count);
    for (size_t first = 0, next = 0; first < count; first = next) {
        while (next < count && grouped[next].run->node == grouped[first].run->node)
            next++;
        if (count - (next - first) >= ELSEWHERE_MIN)
            judge_node(&(struct rivals){sign, all, grouped + first, count, next - first, logs});
    }
}

int node_signs_compare(const struct compared_run *runs, size_t count)
{
    if (count <= ELSEWHERE_MIN)
        return 0;
    struct ranked *room = calloc(2 * count, sizeof *room);
    if (!room)
        return -1;
    for (enum sign sign = 0; sign < SIGN_COUNT; sign++)
        compare_sign(sign, runs, count, room, room + count);
    free(room);
    return 0;
}

bool sign_is_beyond_chance(const struct sign_tally *tally, size_t node_count)
{
    double rate = tally->observed / tally->trials, usual = tally->expected / tally->trials;

    if (tally->bad_runs < BAD_RUNS_MIN || !(rate >= 2 * usual) || !tally->is_the_nodes_doing)
        return false;
    // Chernoff's bound on the chance of so many.
    double surprise =
        rate * log(rate / usual) + (rate < 1 ? (1 - rate) * log((1 - rate) / (1 - usual)) : 0);
    return exp(-tally->trials * surprise) * (double)node_count < FALSE_ALARMS;
}

double node_signs_run_time_ratio(const struct node_signs *signs)
{
    return exp(signs->log_ratios / (double)signs->tallies[SIGN_SLOW].runs);
}
