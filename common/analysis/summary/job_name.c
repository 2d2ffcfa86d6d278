// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/summary/job_name.h"

#include <string.h>

#include "common/util/parse.h"

static const char plain[] = PLAIN_KIND, rule_kind[] = RULE_KIND;

static const char *after(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0 && text[strlen(prefix)]
               ? text + strlen(prefix)
               : NULL;
}

static struct job_family up_to(const char *kind, const char *text, const char *mark)
{
    const char *end = strstr(text, mark);
    return (struct job_family){kind, text, end ? (size_t)(end - text) : strlen(text)};
}

// Snakemake's comment is rule_NAME_wildcards_VALUES, and with --cluster its name is
// snakejob.NAME.NUMBER.sh. Nextflow's name is nf-PROCESS_(TAG).
struct job_family job_family_of(const char *name, const char *comment)
{
    const char *rule = after(comment, "rule_"), *script = after(name, "snakejob."),
               *process = after(name, "nf-");

    if (rule)
        return up_to(rule_kind, rule, "_wildcards");
    if (script && *script != '.' && strchr(script, '.'))
        return up_to(rule_kind, script, ".");
    if (process)
        return up_to(PROCESS_KIND, process, "_(");
    return (struct job_family){plain, name ? name : "", name ? strlen(name) : 0};
}

bool job_family_is_vague(struct job_family family)
{
    static const char names[] =
        "wrap sbatch srun salloc stdin (null) allocation interactive no-shell bash sh zsh csh tcsh "
        "ksh dash fish env time python python3 Rscript R julia java perl matlab mpirun mpiexec "
        "singularity apptainer job test run script job.sh run.sh submit.sh script.sh test.sh "
        "job.slurm run.slurm submit.slurm job.sbatch run.sbatch";

    return family.kind == plain && (family.length == 0 || is_one_of(family.name, names));
}
