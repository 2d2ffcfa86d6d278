// SPDX-License-Identifier: GPL-2.0-or-later
// A roll-up's requests as a Snakemake profile, or as a Nextflow config.
#include <string.h>

#include "common/util/parse.h"
#include "query/base/die.h"
#include "query/script/spelling.h"
#include "query/views/groups/rollup.h"

#define NAME_CHARACTER_SET "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

// A request, in the terms that both have. NAN is for what is left as it is.
struct resources {
    const char *name;
    double of[OPT_COUNT];
    bool changes_cpus;
    const char *remark; // empty if there is none
    bool is_usable;
};

static const char *add_remark(struct arena *arena, const char *remark, const char *more)
{
    return must(arena_printf(arena, "%s%s%s", remark, *remark ? " " : "", more));
}

static struct resources resources_of(struct rollup *rollup, const struct job_group *group,
                                     uint64_t known)
{
    const struct changes changes = group_need_changes(&group->need, rollup->limits);
    const char *obstacle = group_need_obstacle(&group->need, rollup->limits);
    struct arena *arena = &rollup->arena;
    struct resources resources = {format_name(arena, group->name),
                                  .remark = obstacle ? obstacle : ""};

    for (enum slurm_option option = 0; option < OPT_COUNT; option++)
        resources.of[option] = NAN;
    // A job's name and comment are anyone's text, and these files are code.
    if (group->name[strspn(group->name, NAME_CHARACTER_SET)]) {
        resources.remark = "It is left out, as its name is not a plain one.";
        return resources;
    }
    resources.name = group->name;
    for (const struct change *change = changes.list; change < changes.list + changes.count;
         change++) {
        const struct text option = format_text("--%s=", slurm_options[change->option].name);
        bool is_plain = known & OPT_BIT(change->option) &&
                        strncmp(change->new.chars, option.chars, strlen(option.chars)) == 0;
        if (is_plain && !change->is_implied)
            resources.of[change->option] =
                value_number(change->option, change->new.chars + strlen(option.chars));
        else if (change_is_real(change))
            resources.remark = add_remark(
                arena, resources.remark,
                format_text("%s %s.", *change->new.chars ? "Also ask for" : "Also take out",
                            *change->new.chars ? change->new.chars : change->old.chars)
                    .chars);
        resources.changes_cpus |=
            change->option == OPT_CPUS_PER_TASK && is_plain && change_is_real(change);
        resources.is_usable |= !isnan(resources.of[change->option]);
    }
    if (!resources.is_usable && !*resources.remark)
        resources.remark = "Its request is not known.";
    else if (group->need.succeeded < group->need.members)
        resources.remark = add_remark(arena, resources.remark,
                                      "Not all of its jobs succeeded, so it may need more.");
    return resources;
}

static void print_remarks(const char *mark, const struct resources *list, size_t count)
{
    printf("%s From jobeff-query, for inputs like those of the jobs that it saw.\n", mark);
    for (const struct resources *each = list; each < list + count; each++)
        if (*each->remark)
            printf("%s %s: %s\n", mark, each->name, each->remark);
}

static void print_if_known(const char *format, double number)
{
    if (!isnan(number))
        printf(format, number);
}

// YAML would take a rule called "no" or "null" for something else.
static void print_snakemake(const struct resources *list, size_t count)
{
    const char *heading = "set-threads:\n";

    print_remarks("#", list, count);
    for (const struct resources *each = list; each < list + count; each++) {
        if (each->changes_cpus) {
            printf("%s  \"%s\": %.0f\n", heading, each->name, each->of[OPT_CPUS_PER_TASK]);
            heading = "";
        }
    }
    heading = "set-resources:\n";
    for (const struct resources *each = list; each < list + count; each++) {
        if (!each->is_usable)
            continue;
        printf("%s  \"%s\":\n", heading, each->name);
        heading = "";
        print_if_known("    nodes: %.0f\n", each->of[OPT_NODES]);
        print_if_known("    tasks: %.0f\n", each->of[OPT_NTASKS]);
        print_if_known("    cpus_per_task: %.0f\n", each->of[OPT_CPUS_PER_TASK]);
        print_if_known("    mem_mb: %.0f\n", each->of[OPT_MEM]);
        print_if_known("    mem_mb_per_cpu: %.0f\n", each->of[OPT_MEM_PER_CPU]);
        print_if_known("    runtime: %.0f\n", ceil(each->of[OPT_TIME] / 60));
    }
}

// A job's name has an underscore for each colon of the process's full name.
static void print_nextflow(const struct resources *list, size_t count)
{
    print_remarks("//", list, count);
    puts("process {");
    for (const struct resources *each = list; each < list + count; each++) {
        if (!each->is_usable)
            continue;
        fputs("    withName: '", stdout);
        for (const char *letter = each->name; *letter; letter++)
            fputs(*letter == '_' ? "[_:]" : (char[]){*letter, '\0'}, stdout);
        puts("' {");
        print_if_known("        cpus = %.0f\n", each->of[OPT_CPUS_PER_TASK]);
        print_if_known("        memory = '%.0f MB'\n",
                       fmax(each->of[OPT_MEM],
                            each->of[OPT_MEM_PER_CPU] * fmax(each->of[OPT_CPUS_PER_TASK], 1)));
        print_if_known("        time = '%.0fm'\n", ceil(each->of[OPT_TIME] / 60));
        puts("    }");
    }
    puts("}");
}

size_t rollup_print_for(struct rollup *rollup, const char *workflow)
{
    bool is_snakemake = is_one_of(workflow, "snakemake");
    uint64_t known = OPT_BIT(OPT_CPUS_PER_TASK) | OPT_BIT(OPT_MEM) | OPT_BIT(OPT_MEM_PER_CPU) |
                     OPT_BIT(OPT_TIME) |
                     (is_snakemake ? OPT_BIT(OPT_NODES) | OPT_BIT(OPT_NTASKS) : 0);
    size_t group_count, count = 0;
    struct job_group *const *groups = rollup_groups(rollup, &group_count);
    struct resources *list = must(arena_array(&rollup->arena, group_count, sizeof *list));
    const struct job_group *first = NULL;

    for (size_t i = 0; i < group_count; i++) {
        if (strcmp(groups[i]->kind, is_snakemake ? RULE_KIND : PROCESS_KIND) != 0)
            continue;
        first = first ? first : groups[i];
        if (groups[i]->uid != first->uid || strcmp(groups[i]->cluster, first->cluster) != 0)
            refuse(NULL, "--for takes one user's jobs on one cluster; name them with -u or -M");
        list[count++] = resources_of(rollup, groups[i], known);
    }
    if (count > 0)
        (is_snakemake ? print_snakemake : print_nextflow)(list, count);
    return count;
}
