// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/config/habits.h"

#include <stddef.h>
#include <sys/param.h>

// clang-format off
const struct trait_info traits[TRAIT_COUNT] = {
    [TRAIT_JAVA] = {"java", "java", "libjvm.", .heap_percent = 25, "-Xmx", "m", "-XX:MaxRAMPercentage=",
        "JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS"},
    [TRAIT_NODE] = {"node nodejs node-MainThread", NULL, "libnode.", .heap_percent = 50,
        "--max-old-space-size=", "", .option_variables = "NODE_OPTIONS"},
    [TRAIT_DOTNET] = {"dotnet", "dotnet", "libcoreclr.", .heap_percent = 75},
    [TRAIT_MPI] = {.libraries = "libmpi libimpi libmvapich"},
    [TRAIT_THREAD_POOL] = {.libraries = "libgomp libomp libiomp libnvomp libopenblas libscipy_openblas libmkl libjulia",
        .script_words = "OMP_NUM_THREADS MKL_NUM_THREADS OPENBLAS_NUM_THREADS JULIA_NUM_THREADS"},
    [TRAIT_LAUNCHER] = {"srun mpirun mpiexec mpiexec.hydra orterun prterun ssh pdsh",
        "srun mpirun mpiexec ssh pdsh SLURM_JOB_NODELIST SLURM_NODELIST", .heap_percent = 0},
    [TRAIT_MEMORY_VARIABLE] = {.script_words = "SLURM_MEM_PER_NODE SLURM_MEM_PER_CPU SLURM_MEM_PER_GPU"},
    [TRAIT_CPUS_VARIABLE] = {.script_words = "SLURM_CPUS_PER_TASK SLURM_CPUS_ON_NODE SLURM_JOB_CPUS_PER_NODE nproc"},
    [TRAIT_TASKS_VARIABLE] = {.script_words = "SLURM_NTASKS SLURM_NPROCS SLURM_NTASKS_PER_NODE SLURM_TASKS_PER_NODE"},
    [TRAIT_NODES_VARIABLE] = {.script_words = "SLURM_NNODES SLURM_JOB_NUM_NODES"},
    // Snakemake's own srun within a job.
    [TRAIT_SRUN_FOLLOWS] = {.script_words = "slurm-jobstep"},
};
// clang-format on

void habits_join(struct habits *into, const struct habits *other)
{
    into->traits |= other->traits;
    into->heap_mib = MAX(into->heap_mib, other->heap_mib);
    if (other->heap_percent && (!into->heap_percent || other->heap_percent < into->heap_percent))
        into->heap_percent = other->heap_percent;
    if (other->thread_cpu_ms > into->thread_cpu_ms) {
        into->thread_cpu_ms = other->thread_cpu_ms;
        into->thread_count = other->thread_count;
        into->thread_variables = other->thread_variables;
    }
    into->step_cpus_per_task = MAX(into->step_cpus_per_task, other->step_cpus_per_task);
    into->step_nodes = MAX(into->step_nodes, other->step_nodes);
}

const struct trait_info *habits_runtime(const struct habits *habits)
{
    for (enum trait trait = 0; trait < TRAIT_COUNT; trait++)
        if (habits_have(habits, trait) && traits[trait].heap_percent)
            return &traits[trait];
    return NULL;
}
