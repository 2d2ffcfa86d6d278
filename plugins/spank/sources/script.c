// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/sources/script.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/config/habits.h"
#include "common/util/base.h"
#include "plugins/spank/sources/kernel_file.h"

// What follows is data, if anything.
#define SCRIPT_MAX_BYTES (256 * KIB)

static const char word_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

static bool has_word(const char *text, const char *word, size_t length)
{
    for (const char *at = text; (at = memmem(at, strlen(at), word, length)); at += length)
        if ((at == text || !strchr(word_characters, at[-1])) &&
            (!at[length] || !strchr(word_characters, at[length])))
            return true;
    return false;
}

static bool has_any_word(const char *text, const char *list)
{
    for (size_t length; list && (length = strcspn(list, " ")) > 0;
         list += length + (list[length] == ' '))
        if (has_word(text, list, length))
            return true;
    return false;
}

// Many scripts print Slurm's variables, only for the log.
static bool does_nothing(const char *line)
{
    bool prints = strncmp(line, "echo ", 5) == 0 || strncmp(line, "printf ", 7) == 0;

    return line[0] == '#' || (prints && !line[strcspn(line, ">|;&")]);
}

#define COUNT_TRAITS (TRAIT_BIT(TRAIT_CPUS_VARIABLE) | TRAIT_BIT(TRAIT_TASKS_VARIABLE))

struct reading {
    uint32_t traits;
    char copies[256]; // the names of the variables to which a count of CPUs or tasks was assigned
    bool has_own_cpus;
};

static void note_assignment(const char *line, struct reading *reading)
{
    const char *name = line + (strncmp(line, "export ", 7) == 0 ? 7 : 0);
    size_t length = strspn(name, word_characters), used = strlen(reading->copies);

    if (length > 0 && name[length] == '=' && used + length + 2 <= sizeof reading->copies)
        sprintf(reading->copies + used, "%.*s ", (int)length, name);
}

// What follows srun's first option for CPUs on the line, or NULL.
static const char *srun_cpus(const char *line)
{
    static const char *const options[] = {" --cpus-per-task", " -c", "SRUN_CPUS_PER_TASK"};
    const char *srun = strstr(line, "srun ");

    for (size_t i = 0; i < LENGTH(options); i++) {
        const char *at = options[i][0] != ' ' ? strstr(line, options[i])
                         : srun               ? strstr(srun, options[i])
                                              : NULL;
        if (at)
            return at + strlen(options[i]) + strspn(at + strlen(options[i]), " =\"");
    }
    return NULL;
}

// As in a script of another language within this one: int(os.environ["SLURM_NTASKS"]) - 1.
static bool lessens_count(const char *line)
{
    for (const char *at = line; (at = strstr(at, "SLURM_"));) {
        at += strspn(at, word_characters);
        at += strspn(at, "'\"]) ");
        size_t sign = strspn(at, "-/%");
        if (sign > 0 && isdigit((unsigned char)at[sign + strspn(at + sign, " ")]) &&
            strchr("]) ", at[-1]) && memchr(line, '(', (size_t)(at - line)))
            return true;
    }
    return false;
}

// Passing Slurm's value on, as into a container, picks none.
static bool picks_gpus(const char *line)
{
    static const char assignment[] = "_VISIBLE_DEVICES=";

    for (const char *value = line; (value = strstr(value, assignment));) {
        value += strlen(assignment);
        value += strspn(value, "\"${");
        if (!memmem(value, strspn(value, word_characters), assignment, strlen(assignment) - 1))
            return true;
    }
    return false;
}

static void read_line(const char *line, struct reading *reading)
{
    const char *cpus = srun_cpus(line);
    uint32_t here = 0;

    for (enum trait trait = 0; trait < TRAIT_COUNT; trait++)
        here |= has_any_word(line, traits[trait].script_words) ? TRAIT_BIT(trait) : 0;

    bool has_count = here & COUNT_TRAITS || has_any_word(line, reading->copies);
    if (has_count)
        note_assignment(line, reading);
    if (has_count && (strstr(line, "$((") || strstr(line, "$[") ||
                      has_any_word(line, "expr let bc") || lessens_count(line)))
        here |= TRAIT_BIT(TRAIT_CPU_ARITHMETIC);
    if (picks_gpus(line))
        here |= TRAIT_BIT(TRAIT_PICKS_GPUS);
    if (cpus && *cpus == '$' && has_count)
        here |= TRAIT_BIT(TRAIT_SRUN_FOLLOWS);
    else if (cpus && (*cpus == '$' || isdigit((unsigned char)*cpus)))
        reading->has_own_cpus = true;
    reading->traits |= here;
}

uint32_t script_text_traits(char *text)
{
    struct reading reading = {0};

    if (strstr(text, "\n# This job was submitted through scrontab\n"))
        reading.traits = TRAIT_BIT(TRAIT_SCRONTAB);
    // A comment does not go on in the next line.
    for (char *at = text, *line = text; (at = strchr(at, '\n')); at++) {
        if (at > line && at[-1] == '\\' && line[strspn(line, " \t")] != '#')
            at[-1] = at[0] = ' ';
        else
            line = at + 1;
    }
    while (text) {
        const char *line = strsep(&text, "\n");
        if (!does_nothing(line += strspn(line, " \t")))
            read_line(line, &reading);
    }
    return reading.traits & ~(reading.has_own_cpus ? TRAIT_BIT(TRAIT_SRUN_FOLLOWS) : 0);
}

uint32_t script_traits(const char *path, uid_t owner)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat file;
    uint32_t found = 0;

    if (fd < 0)
        return 0;
    if (fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && file.st_uid == owner) {
        size_t size = MIN((size_t)file.st_size, SCRIPT_MAX_BYTES) + 1;
        char *text = malloc(size);
        if (text && kernel_file_reread(fd, text, size))
            found = script_text_traits(text);
        free(text);
    }
    close(fd);
    return found;
}
