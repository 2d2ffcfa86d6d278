// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/config/environment.h"

#include <stdio.h>
#include <string.h>

// A ledger has these in this order.
const char *const thread_variables[KEPT_VARIABLE_COUNT] = {
    "OMP_NUM_THREADS",      "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS", "JULIA_NUM_THREADS",
    "OMP_THREAD_LIMIT",     "BLIS_NUM_THREADS",
    "GOTO_NUM_THREADS",     "NUMEXPR_NUM_THREADS",
    "NUMBA_NUM_THREADS",    "TF_NUM_INTRAOP_THREADS",
    "RAYON_NUM_THREADS",    "POLARS_MAX_THREADS",
    "GOMAXPROCS",           "MC_CORES"};

static const char *value_of(const char *variable, const char *name)
{
    size_t length = strlen(name);

    return strncmp(variable, name, length) == 0 && variable[length] == '=' ? variable + length + 1
                                                                           : NULL;
}

bool environment_keeps(const char *variable)
{
    for (size_t i = 0; i < KEPT_VARIABLE_COUNT; i++)
        if (value_of(variable, thread_variables[i]))
            return true;
    return value_of(variable, MODULES_VARIABLE) != NULL;
}

// What a user loads comes after what that depends on, so a long list loses its start.
static void take_modules(struct kept_environment *environment, const char *list)
{
    size_t length = strlen(list), room = sizeof environment->modules;
    const char *kept = length < room ? list : strchr(list + length - room + sizeof "...", ':');

    snprintf(environment->modules, room, "%s%s", kept == list ? "" : "...", kept ? kept : "");
}

void environment_take(struct kept_environment *environment, const char *variable)
{
    const char *value = value_of(variable, MODULES_VARIABLE);

    if (value)
        take_modules(environment, value);
    for (size_t i = 0; i < KEPT_VARIABLE_COUNT; i++)
        if ((value = value_of(variable, thread_variables[i])))
            snprintf(environment->values[i], sizeof environment->values[i], "%s", value);
}

void environment_join(struct kept_environment *into, const struct kept_environment *other)
{
    if (other->weight > 0 && other->weight >= into->weight)
        *into = *other;
}
