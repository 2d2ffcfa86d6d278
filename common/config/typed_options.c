// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/config/typed_options.h"

#include <stdio.h>
#include <string.h>

#include "common/util/parse.h"

static const char plain_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.+:,/=@";

static void read_word(char *word, struct typed_options *typed)
{
    char mark = *word;
    char *value = word + (mark == MARK_COMMAND_LINE || mark == MARK_ENVIRONMENT);
    const char *name = strsep(&value, "=");

    for (enum slurm_option option = 0; option < OPT_COUNT; option++) {
        if (strcmp(name, slurm_options[option].name) != 0)
            continue;
        typed->given |= OPT_BIT(option);
        typed->on_command_line |= mark == MARK_COMMAND_LINE ? OPT_BIT(option) : 0;
        typed->from_environment |= mark == MARK_ENVIRONMENT ? OPT_BIT(option) : 0;
        if (value)
            value[strspn(value, plain_characters)] = '\0';
        typed->values[option] = value ? value : "";
    }
}

bool typed_options_read(const char *text, struct typed_options *typed)
{
    char *rest = typed->text;

    typed->given = typed->on_command_line = typed->from_environment = 0;
    for (enum slurm_option option = 0; option < OPT_COUNT; option++)
        typed->values[option] = "";
    if (!text || snprintf(rest, sizeof typed->text, "%s", text) >= TYPED_MAX_BYTES)
        return false;
    while (rest)
        read_word(strsep(&rest, " "), typed);
    return true;
}

uint32_t typed_number(const struct typed_options *typed, enum slurm_option option)
{
    const char *text = typed->values[option];
    uint32_t number;

    return scan_uint32(&text, &number) == 0 ? number : 0;
}

unsigned typed_fixes(const struct typed_options *typed)
{
    unsigned fixes = 0;

    for (enum slurm_option option = 0; option < OPT_COUNT; option++)
        fixes |= typed->given & OPT_BIT(option) ? slurm_options[option].fixes : 0;
    return fixes;
}
