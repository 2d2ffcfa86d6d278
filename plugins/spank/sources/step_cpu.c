// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/sources/step_cpu.h"

#include "plugins/spank/sources/kernel_file.h"

enum counter { USER_TICKS, SYSTEM_TICKS };

// Ahead of the scan: a task that ends in between is then missed for one round, not counted twice.
void step_cpu_begin(struct step_cpu *cpu, struct kept_files *kept, pid_t stepd)
{
    struct process_stat stat;

    tally_begin(&cpu->tally);
    cpu->is_readable = process_stat_read(kept, stepd, &stat);
    if (cpu->is_readable)
        tally_add(&cpu->tally, stepd,
                  &(struct counts){
                      {stat.of[STAT_CHILDREN_USER_TICKS], stat.of[STAT_CHILDREN_SYSTEM_TICKS]}},
                  false);
}

void step_cpu_add(struct step_cpu *cpu, pid_t pid, const struct process_stat *stat, bool is_orphan)
{
    const struct counts counts = {
        {[USER_TICKS] = stat->of[STAT_USER_TICKS] + stat->of[STAT_CHILDREN_USER_TICKS],
         [SYSTEM_TICKS] = stat->of[STAT_SYSTEM_TICKS] + stat->of[STAT_CHILDREN_SYSTEM_TICKS]}};

    tally_add(&cpu->tally, pid, &counts, is_orphan);
}

void step_cpu_end(struct step_cpu *cpu, struct tally_progress *progress, struct values *values)
{
    if (!cpu->is_readable)
        return;

    const struct counts totals = tally_end(&cpu->tally, progress);
    uint64_t user_us = 1000 * kernel_ticks_to_ms(totals.of[USER_TICKS]);
    uint64_t system_us = 1000 * kernel_ticks_to_ms(totals.of[SYSTEM_TICKS]);
    values_set(values, METRIC_CPU, user_us + system_us);
    values_set(values, METRIC_CPU_USER, user_us);
    values_set(values, METRIC_CPU_SYSTEM, system_us);
}
