// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/sources/inspector.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/util/clock.h"
#include "common/util/parse.h"
#include "common/util/timed_call.h"

#define WAIT_MS SECOND_MS
#define AT_ONCE 4
#define ITEMS_MAX 8192 // of a file

// Libraries can be loaded late, so the busiest process is looked into again as its CPU time grows.
#define BUSY_MS 500
#define BUSIER_FACTOR 4

struct finding {
    struct habits habits;
    double heap_mib, heap_percent; // of the last options that set them
    uint32_t threads[THREAD_VARIABLE_COUNT];
    struct kept_environment environment;
    bool has_slurm_variable; // or else its environment was cleared, or written over
};

uint32_t process_name_traits(const char *name)
{
    uint32_t found = 0;

    for (enum trait trait = 0; trait < TRAIT_COUNT; trait++)
        if (traits[trait].processes && is_one_of(name, traits[trait].processes))
            found |= TRAIT_BIT(trait);
    return found;
}

static void take_mapping(char *line, struct finding *finding)
{
    const char *name = strrchr(line, '/');

    for (enum trait trait = 0; name && trait < TRAIT_COUNT; trait++) {
        const char *list = traits[trait].libraries;
        for (size_t length; list && (length = strcspn(list, " ")) > 0;
             list += length + (list[length] == ' '))
            if (strncmp(name + 1, list, length) == 0)
                finding->habits.traits |= TRAIT_BIT(trait);
    }
}

// Node.js takes underscores for hyphens. Returns what follows the number, or NULL.
static const char *read_option(const char *word, const char *option, double *number)
{
    if (!option)
        return NULL;
    for (; *option; word++, option++)
        if (*word != *option && !(*word == '_' && *option == '-'))
            return NULL;
    return scan_decimal(&word, number) == 0 ? word : NULL;
}

static void take_argument(char *word, struct finding *finding)
{
    static const char units[] = "kmgt";
    const struct trait_info *runtime = habits_runtime(&finding->habits);
    double size;
    const char *unit = read_option(word, runtime->size_option, &size);
    const char *place = unit && *unit ? strchr(units, tolower((unsigned char)*unit)) : NULL;

    if (unit)
        finding->heap_mib = place                 ? size * pow(KIB, (double)(place - units) - 1)
                            : *runtime->size_unit ? size / MIB
                                                  : size;
    read_option(word, runtime->percent_option, &finding->heap_percent);
}

static void take_variable(char *value, struct finding *finding)
{
    const struct trait_info *runtime = habits_runtime(&finding->habits);

    environment_take(&finding->environment, value);
    const char *name = strsep(&value, "="), *number = value;
    finding->has_slurm_variable |= strcmp(name, "SLURM_JOB_ID") == 0;
    for (size_t i = 0; value && i < THREAD_VARIABLE_COUNT; i++)
        if (strcmp(name, thread_variables[i]) == 0 &&
            scan_uint32(&number, &finding->threads[i]) < 0)
            finding->threads[i] = 0;
    if (runtime && runtime->option_variables && is_one_of(name, runtime->option_variables))
        while (value)
            take_argument(strsep(&value, " "), finding);
}

static void read_items(const char *folder, const char *name, char end,
                       void (*take)(char *, struct finding *), struct finding *finding)
{
    char path[PATH_MAX], *item = NULL;
    size_t capacity = 0;

    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    for (int i = 0; file && i < ITEMS_MAX && getdelim(&item, &capacity, end, file) > 0; i++)
        take(item, finding);
    if (file)
        fclose(file);
    free(item);
}

struct habits inspect_process(const char *folder, const struct process *process,
                              struct kept_environment *environment)
{
    struct finding finding = {.habits.traits = process_name_traits(process->name)};
    struct habits *habits = &finding.habits;

    read_items(folder, "maps", '\n', take_mapping, &finding);
    read_items(folder, "environ", '\0', take_variable, &finding);
    finding.environment.weight =
        finding.has_slurm_variable ? WEIGHT_OF_PROCESS + process->cpu_ms : 0;
    memcpy(finding.environment.program, process->name, sizeof process->name);
    environment_join(environment, &finding.environment);

    const struct trait_info *runtime = habits_runtime(habits);
    if (runtime) {
        // Which of the two counts depends on the variable, so the larger is taken.
        double in_variables = finding.heap_mib;
        read_items(folder, "cmdline", '\0', take_argument, &finding);
        habits->heap_mib = (uint32_t)fmin(ceil(fmax(in_variables, finding.heap_mib)), UINT32_MAX);
        if (habits->heap_mib == 0)
            habits->heap_percent = finding.heap_percent >= 1
                                       ? (uint32_t)fmin(finding.heap_percent, 100)
                                       : runtime->heap_percent;
    }
    habits->thread_cpu_ms = process->cpu_ms;
    for (size_t i = 0; i < THREAD_VARIABLE_COUNT; i++) {
        habits->thread_count = habits->thread_count ? habits->thread_count : finding.threads[i];
        if (finding.threads[i] > 0 && finding.threads[i] == habits->thread_count)
            habits->thread_variables |= 1U << i;
    }
    return *habits;
}

// A timed call's data.
struct inspection {
    struct process processes[AT_ONCE];
    size_t count;
    struct habits habits;
    struct kept_environment environment;
};

static void inspect(void *data)
{
    struct inspection *inspection = data;

    for (size_t i = 0; i < inspection->count; i++) {
        char folder[32];
        snprintf(folder, sizeof folder, "/proc/%d", inspection->processes[i].pid);
        const struct habits habits =
            inspect_process(folder, &inspection->processes[i], &inspection->environment);
        habits_join(&inspection->habits, &habits);
    }
}

// Each runtime has options of its own. Other processes of one name are taken to be alike.
static bool is_due(const struct inspector *inspector, const struct process *process,
                   bool is_busiest)
{
    bool is_runtime =
        habits_runtime(&(struct habits){.traits = process_name_traits(process->name)});

    is_busiest &= process->cpu_ms >= BUSY_MS;
    for (const struct inspected *past = inspector->inspected;
         past < inspector->inspected + MIN(inspector->count, INSPECTIONS_KEPT); past++) {
        bool is_alike = strcmp(past->name, process->name) == 0;
        is_runtime &= !is_alike || past->pid != process->pid;
        is_busiest &= !is_alike || process->cpu_ms >= BUSIER_FACTOR * past->cpu_ms;
    }
    return is_runtime || is_busiest;
}

static void start(struct inspector *inspector, const struct process *processes, size_t count)
{
    struct inspection due = {.count = 0};
    size_t busiest = 0;

    for (size_t i = 0; i < count; i++)
        busiest = processes[i].cpu_ms > processes[busiest].cpu_ms ? i : busiest;
    for (size_t i = 0; i < count && due.count < AT_ONCE; i++) {
        if (!is_due(inspector, &processes[i], i == busiest))
            continue;
        struct inspected *past = &inspector->inspected[inspector->count++ % INSPECTIONS_KEPT];
        *past = (struct inspected){processes[i].pid, .cpu_ms = processes[i].cpu_ms};
        memcpy(past->name, processes[i].name, sizeof past->name);
        due.processes[due.count++] = processes[i];
    }

    struct inspection *inspection = due.count > 0 ? malloc(sizeof due) : NULL;
    if (inspection) {
        *inspection = due;
        inspector->call = timed_call_start(inspect, free, inspection);
    }
}

struct habits inspector_look(struct inspector *inspector, const struct process *processes,
                             size_t count, struct kept_environment *environment)
{
    struct habits habits = {0};
    bool is_stuck = inspector->call != NULL;

    for (size_t i = 0; i < count; i++)
        habits.traits |= process_name_traits(processes[i].name);
    if (!is_stuck)
        start(inspector, processes, count);

    const struct inspection *done =
        timed_call_wait(inspector->call, is_stuck ? 0 : monotonic_ms() + WAIT_MS);
    if (done) {
        habits_join(&habits, &done->habits);
        environment_join(environment, &done->environment);
        inspector_close(inspector);
    }
    return habits;
}

void inspector_close(struct inspector *inspector)
{
    timed_call_release(inspector->call);
    inspector->call = NULL;
}
