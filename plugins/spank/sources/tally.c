// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/sources/tally.h"

void counts_add(struct counts *sum, const struct counts *counts)
{
    for (size_t i = 0; i < TALLY_COUNTERS; i++)
        sum->of[i] += counts->of[i];
}

void counts_subtract(struct counts *sum, const struct counts *counts)
{
    for (size_t i = 0; i < TALLY_COUNTERS; i++)
        sum->of[i] = less_or_0(sum->of[i], counts->of[i]);
}

void tally_begin(struct tally *tally)
{
    tally->living = (struct counts){0};
}

void tally_add(struct tally *tally, pid_t pid, const struct counts *counts, bool is_orphan)
{
    size_t i = 0;

    counts_add(&tally->living, counts);
    while (is_orphan && i < tally->orphan_count && tally->orphans[i].pid != pid)
        i++;
    if (is_orphan && i < TALLY_ORPHANS_MAX) {
        tally->orphan_count = MAX(tally->orphan_count, i + 1);
        tally->orphans[i].pid = pid;
        tally->orphans[i].is_seen = true;
        tally->orphans[i].counts = *counts;
    }
}

// A total that dips for one round has a child that is about to be waited for. One that stays down
// has lost processes that died with their parents, and must not hide what comes after them.
static void steady_total(uint64_t living, struct tally_progress *progress, size_t counter)
{
    uint64_t total = living + progress->ended.of[counter];
    uint64_t *highest = &progress->highest.of[counter],
             *shortfall = &progress->shortfall.of[counter];

    if (*shortfall > 0 && total < *highest) {
        progress->ended.of[counter] += *shortfall;
        total += *shortfall;
    }
    *highest = MAX(*highest, total);
    *shortfall = *highest - total;
}

struct counts tally_end(struct tally *tally, struct tally_progress *progress)
{
    size_t kept = 0;

    for (size_t i = 0; i < tally->orphan_count; i++) {
        if (tally->orphans[i].is_seen) {
            tally->orphans[kept] = tally->orphans[i];
            tally->orphans[kept++].is_seen = false;
        } else {
            counts_add(&progress->ended, &tally->orphans[i].counts);
        }
    }
    tally->orphan_count = kept;
    for (size_t i = 0; i < TALLY_COUNTERS; i++)
        steady_total(tally->living.of[i], progress, i);
    return progress->highest;
}
