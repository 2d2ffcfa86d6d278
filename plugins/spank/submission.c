// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/submission.h"

#include <ctype.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "common/config/slurm_options.h"
#include "common/util/base.h"
#include "plugins/spank/hint.h"

// SPANK has no item for the options. These are private to Slurm, but need no structure, and have
// not changed from 22.05 to 26.05.
struct command {
    void *options;
    bool (*is_set)(void *options, const char *name);
    char *(*get)(void *options, const char *name);
    void (*release)(char **text);
    bool is_sbatch, is_srun, is_step;
    char words[16 * KIB]; // the start of the command line; each ends in a NUL
    size_t size;
};

static bool open_command(struct command *command)
{
    command->is_srun = dlsym(RTLD_DEFAULT, "sropt");
    command->is_sbatch = dlsym(RTLD_DEFAULT, "sbopt");
    command->options = dlsym(RTLD_DEFAULT, "opt");
    *(void **)&command->is_set = dlsym(RTLD_DEFAULT, "slurm_option_isset");
    *(void **)&command->get = dlsym(RTLD_DEFAULT, "slurm_option_get");
    *(void **)&command->release = dlsym(RTLD_DEFAULT, "slurm_xfree");
    if (!(command->is_sbatch || command->is_srun || dlsym(RTLD_DEFAULT, "saopt")) ||
        !command->options || !command->is_set || !command->get || !command->release)
        return false;
    command->is_step = command->is_srun && command->is_set(command->options, "jobid");

    int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, command->words, sizeof command->words - 2);
    command->size = size > 0 ? (size_t)size : 0;
    if (fd >= 0)
        close(fd);
    return true;
}

// The letter of a count must be followed by one, or "srun -l sh -c" would pass for srun's own -c.
static bool names_option(const char *word, enum slurm_option option)
{
    const struct slurm_option_info *info = &slurm_options[option];
    size_t length = strcspn(word, "=");

    if (word[0] == '-' && word[1] == '-')
        return length == strlen(info->name) + 2 && memcmp(word + 2, info->name, length - 2) == 0;
    return info->letter && word[0] == '-' && word[1] == info->letter &&
           (isdigit((unsigned char)word[word[2] ? 2 : 3]) || option == OPT_NODELIST ||
            option == OPT_GPUS);
}

// It stops at the program or the script, or else at the first of their arguments that is no option.
static bool is_on_command_line(const struct command *command, enum slurm_option option)
{
    bool may_be_value = true;

    for (const char *word = command->words; word < command->words + command->size;
         word += strlen(word) + 1) {
        if (word[0] != '-' && !may_be_value)
            return false;
        if (names_option(word, option))
            return true;
        may_be_value = word[0] == '-' && (word[1] == '-' ? !strchr(word, '=') : strlen(word) == 2);
    }
    return false;
}

// Returns the length, as snprintf does.
static size_t write_option(const struct command *command, enum slurm_option option, char *text,
                           size_t size)
{
    const struct slurm_option_info *info = &slurm_options[option];
    char mark[2] = "";

    if (!command->is_set(command->options, info->name))
        return 0;
    if (is_on_command_line(command, option) ||
        (command->is_step && option == OPT_CPUS_PER_TASK && getenv("SRUN_CPUS_PER_TASK")))
        mark[0] = MARK_COMMAND_LINE;
    else if (command->is_step)
        return 0; // it has that from its job
    else if (command->is_sbatch && *info->variable && getenv(info->variable))
        mark[0] = MARK_ENVIRONMENT;

    char *value = info->keeps_value || option == OPT_CONSTRAINT
                      ? command->get(command->options, info->name)
                      : NULL;
    // Only a constraint with counts, such as "[rack1*2&rack2*4]", is coupled to the nodes.
    bool matters = option != OPT_CONSTRAINT || (value && strchr(value, '*'));
    bool has_value = value && info->keeps_value;
    int length = matters ? snprintf(text, size, " %s%s%s%s", mark, info->name, has_value ? "=" : "",
                                    has_value ? value : "")
                         : 0;
    command->release(&value);
    return (size_t)length;
}

static void offer_hint(const struct command *command)
{
    if (command->is_sbatch)
        hint_before_submission();
    else if (!command->is_srun || (!command->is_step && command->is_set(command->options, "pty")))
        hint_begin_session();
}

void submission_note(void)
{
    static bool has_noted;
    struct command command = {0};
    char text[TYPED_MAX_BYTES] = "";
    size_t used = 0;

    if (!open_command(&command))
        return;
    if (command.is_step)
        used = (size_t)sprintf(text, ASKED_WORD "%lld", (long long)time(NULL));
    for (enum slurm_option option = 0; option < OPT_COUNT && used < sizeof text; option++)
        used += write_option(&command, option, text + used, sizeof text - used);

    // A second call is for another component of a heterogeneous job, which shares the variables.
    // sbatch has copied them for the first by then.
    const char *variable = command.is_step ? STEP_VARIABLE : REQUEST_VARIABLE;
    unsetenv(STEP_VARIABLE);
    unsetenv(SUMMARY_VARIABLE);
    if (used < sizeof text && !has_noted)
        setenv(variable, text, true);
    else
        unsetenv(variable);
    bool is_first = !has_noted;
    has_noted = true;

    const char *summary = command.is_sbatch ? getenv("JOBEFF_SUMMARY") : NULL;
    if (summary)
        setenv(SUMMARY_VARIABLE, summary, true);
    if (is_first && !command.is_set(command.options, "quiet"))
        offer_hint(&command);
}
