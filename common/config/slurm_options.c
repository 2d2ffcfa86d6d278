// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/config/slurm_options.h"

#include <stddef.h>

// clang-format off
const struct slurm_option_info slurm_options[OPT_COUNT] = {
    [OPT_NODES]            = {"nodes",            NULL,                     'N', true,  0},
    [OPT_NTASKS]           = {"ntasks",           NULL,                     'n', true,  0},
    [OPT_NTASKS_PER_NODE]  = {"ntasks-per-node",  NULL,                     0,   true,  0},
    [OPT_CPUS_PER_TASK]    = {"cpus-per-task",    NULL,                     'c', true,  0},
    [OPT_CPUS_PER_GPU]     = {"cpus-per-gpu",     "SBATCH_CPUS_PER_GPU",    0,   true,  0},
    [OPT_MINCPUS]          = {"mincpus",          NULL,                     0,   true,  0},
    [OPT_EXCLUSIVE]        = {"exclusive",        "SBATCH_EXCLUSIVE",       0,   true,  0},
    [OPT_MEM]              = {"mem",              "SBATCH_MEM_PER_NODE",    0,   true,  0},
    [OPT_MEM_PER_CPU]      = {"mem-per-cpu",      "SBATCH_MEM_PER_CPU",     0,   true,  0},
    [OPT_MEM_PER_GPU]      = {"mem-per-gpu",      "SBATCH_MEM_PER_GPU",     0,   true,  0},
    [OPT_GRES]             = {"gres",             "SBATCH_GRES",            0,   true,  0},
    [OPT_GPUS_PER_NODE]    = {"gpus-per-node",    "SBATCH_GPUS_PER_NODE",   0,   true,  0},
    [OPT_GPUS]             = {"gpus",             "SBATCH_GPUS",            'G', true,  0},
    [OPT_TIME]             = {"time",             "SBATCH_TIMELIMIT",       't', true,  0},
    [OPT_TIME_MIN]         = {"time-min",         NULL,                     0,   true,  0},
    [OPT_SIGNAL]           = {"signal",           NULL,                     0,   true,  0},
    [OPT_PARTITION]        = {"partition",        NULL,                     0,   true,  0},
    [OPT_CONSTRAINT]       = {"constraint",       NULL,                     0,   false, FIXED_NODES},
    [OPT_QOS]              = {"qos",              NULL,                     0,   false, 0},
    [OPT_NODELIST]         = {"nodelist",         NULL,                     'w', false, FIXED_NODES},
    [OPT_NODEFILE]         = {"nodefile",         NULL,                     0,   false, FIXED_NODES},
    [OPT_SEGMENT]          = {"segment",          NULL,                     0,   false, FIXED_NODES},
    [OPT_NTASKS_PER_SOCKET] = {"ntasks-per-socket", NULL,                   0,   false, FIXED_NODES},
    [OPT_RELATIVE]         = {"relative",         NULL,                     'r', false, FIXED_NODES},
    [OPT_NTASKS_PER_GPU]   = {"ntasks-per-gpu",   NULL,                     0,   false, FIXED_TASKS | FIXED_GPUS},
    [OPT_NTASKS_PER_TRES]  = {"ntasks-per-tres",  NULL,                     0,   false, FIXED_TASKS | FIXED_GPUS},
    [OPT_GPUS_PER_TASK]    = {"gpus-per-task",    NULL,                     0,   false, FIXED_TASKS | FIXED_GPUS},
    [OPT_GPUS_PER_SOCKET]  = {"gpus-per-socket",  NULL,                     0,   false, FIXED_GPUS},
    [OPT_GPU_BIND]         = {"gpu-bind",         NULL,                     0,   false, FIXED_GPUS},
    [OPT_TRES_BIND]        = {"tres-bind",        NULL,                     0,   false, FIXED_GPUS},
    [OPT_TRES_PER_TASK]    = {"tres-per-task",    NULL,                     0,   false, FIXED_CORES | FIXED_GPUS},
    [OPT_SOCKETS_PER_NODE] = {"sockets-per-node", NULL,                     0,   false, FIXED_TASKS},
    [OPT_CORES_PER_SOCKET] = {"cores-per-socket", NULL,                     0,   false, FIXED_TASKS},
    [OPT_EXTRA_NODE_INFO]  = {"extra-node-info",  NULL,                     0,   false, FIXED_TASKS},
    [OPT_CORE_SPEC]        = {"core-spec",        NULL,                     0,   false, FIXED_CORES},
    [OPT_THREAD_SPEC]      = {"thread-spec",      NULL,                     0,   false, FIXED_CORES},
    [OPT_OVERCOMMIT]       = {"overcommit",       NULL,                     0,   false, FIXED_CORES},
    [OPT_DEADLINE]         = {"deadline",         NULL,                     0,   false, FIXED_END},
    [OPT_RESERVATION]      = {"reservation",      NULL,                     0,   false, FIXED_END},
};
// clang-format on
