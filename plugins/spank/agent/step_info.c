// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/agent/step_info.h"

#include <stdio.h>
#include <string.h>

#include "common/config/typed_options.h"
#include "common/util/cpu_list.h"
#include "common/util/parse.h"
#include "plugins/spank/sources/script.h"

const char *step_next_text(const struct step_info *step, const char *name, const char *previous)
{
    size_t length = strlen(name);

    for (const char *text = previous ? previous + strlen(previous) + 1 : step->texts;
         text < step->texts + step->texts_size; text += strlen(text) + 1)
        if (strncmp(text, name, length) == 0 && text[length] == '=')
            return text + length + 1;
    return NULL;
}

static const char *text_or_empty(const struct step_info *step, const char *name)
{
    const char *text = step_text(step, name);
    return text ? text : "";
}

int64_t step_number(const struct step_info *step, const char *name)
{
    uint32_t number;
    return parse_uint32(text_or_empty(step, name), &number) == 0 ? (int64_t)number : -1;
}

struct gpu_grant gpu_grant_parse(const char *list)
{
    struct gpu_grant grant = {0};
    cpu_set_t set;

    cpu_list_parse(list ? list : "", &set);
    for (uint32_t index = 0; index < CPU_SETSIZE && grant.count < GRANT_MAX; index++)
        if (CPU_ISSET(index, &set))
            grant.indexes[grant.count++] = index;
    return grant;
}

// Slurm sets or unsets SLURM_GPUS_ON_NODE for each step. The lists may be left from the step that
// launched this one, on another node.
static void find_gpus(struct step_info *step)
{
    int64_t count = step_number(step, "SLURM_GPUS_ON_NODE");
    const char *own = step_label(step->facts.step_id) ? NULL : step_text(step, "SLURM_STEP_GPUS");

    if (count > 0)
        step->gpus = gpu_grant_parse(own ? own : step_text(step, "SLURM_JOB_GPUS"));
}

bool step_may_open(const struct step_info *step, const char *file)
{
    size_t length = strlen(file);

    for (const char *line = text_or_empty(step, TEXT_GPU_FILES); (line = strstr(line, file));
         line += length)
        if (line[length] == '\n')
            return true;
    return false;
}

size_t step_count_gpu_files(const struct step_info *step)
{
    size_t count = 0;

    for (const char *line = text_or_empty(step, TEXT_GPU_FILES); (line = strstr(line, "/dev/"));
         line++)
        count++;
    return count;
}

bool step_is_denied_gpus(const struct step_info *step)
{
    return strchr(text_or_empty(step, TEXT_GPU_FILES), DENIED_MARK);
}

void step_info_read(struct step_info *step)
{
    const char *label = step_label(step->facts.step_id),
               *name = text_or_empty(step, "SLURM_JOB_NAME");

    step->node = text_or_empty(step, TEXT_NODE);
    step->program = label ? label : text_or_empty(step, TEXT_PROGRAM);
    // A name that does not fit could not be compared with the job's.
    step->given_name = label || strlen(name) >= STEP_NAME_BYTES ? "" : name;
    step->core_count = cpu_list_parse(text_or_empty(step, TEXT_CORES), &(cpu_set_t){0});
    if (step->facts.step_id != STEP_EXTERN)
        find_gpus(step);
    step->inherited_restart_count = step_number(step, "SLURM_RESTART_COUNT");
    step->run_hint = (uint64_t)step->inherited_restart_count << 32 ^
                     (uint64_t)step_number(step, "SLURM_JOB_START_TIME");
}

void step_environment(const struct step_info *step, struct kept_environment *environment)
{
    uint32_t id = step->facts.step_id;

    *environment = (struct kept_environment){.weight = id == STEP_EXTERN ? 0
                                                       : step_label(id)  ? WEIGHT_OF_SCRIPT
                                                                         : WEIGHT_OF_STEP};
    snprintf(environment->program, sizeof environment->program, "%s", step->program);
    for (const char *text = step->texts; text < step->texts + step->texts_size;
         text += strlen(text) + 1)
        environment_take(environment, text);
}

struct habits step_habits(const struct step_info *step)
{
    const uint64_t memory = OPT_BIT(OPT_MEM) | OPT_BIT(OPT_MEM_PER_CPU) | OPT_BIT(OPT_MEM_PER_GPU);
    const uint64_t gpus = OPT_BIT(OPT_GPUS) | OPT_BIT(OPT_GPUS_PER_NODE) | OPT_BIT(OPT_MEM_PER_GPU);
    const uint64_t cpus = OPT_BIT(OPT_MEM_PER_CPU) | OPT_BIT(OPT_CPUS_PER_GPU) |
                          OPT_BIT(OPT_TRES_PER_TASK) | OPT_BIT(OPT_MINCPUS);
    const char *script = step_text(step, TEXT_SCRIPT);
    struct typed_options own;

    // The batch step's variable could only be that of the step which submitted it.
    if (script)
        return (struct habits){.traits = script_traits(script, step->facts.uid)};
    typed_options_read(step_text(step, STEP_VARIABLE), &own);

    unsigned fixes = typed_fixes(&own);
    struct habits habits = {.step_cpus_per_task = typed_number(&own, OPT_CPUS_PER_TASK),
                            .step_nodes = typed_number(&own, OPT_NODES)};
    // --mem=0 is all that the job has.
    if (own.given & memory && strcmp(own.values[OPT_MEM], "0") != 0)
        habits.traits |= TRAIT_BIT(TRAIT_STEP_MEMORY);
    if (own.given & gpus || fixes & FIXED_GPUS || strstr(own.values[OPT_GRES], "gpu"))
        habits.traits |= TRAIT_BIT(TRAIT_STEP_GPUS);
    if (own.given & OPT_BIT(OPT_NTASKS_PER_NODE) || fixes & FIXED_NODES)
        habits.traits |= TRAIT_BIT(TRAIT_STEP_PLACES);
    if (own.given & cpus)
        habits.traits |= TRAIT_BIT(TRAIT_STEP_CPUS);
    return habits;
}
