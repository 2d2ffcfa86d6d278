// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/sources/script.h"

#include <fcntl.h>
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

uint32_t script_text_traits(char *text)
{
    const uint32_t counts = TRAIT_BIT(TRAIT_CPUS_VARIABLE) | TRAIT_BIT(TRAIT_TASKS_VARIABLE);
    uint32_t found = 0;

    while (text) {
        const char *line = strsep(&text, "\n");
        uint32_t here = 0;
        if (does_nothing(line += strspn(line, " \t")))
            continue;
        for (enum trait trait = 0; trait < TRAIT_COUNT; trait++)
            here |= has_any_word(line, traits[trait].script_words) ? TRAIT_BIT(trait) : 0;
        if (here & counts &&
            (strstr(line, "((") || strstr(line, "$[") || has_any_word(line, "expr let bc")))
            here |= TRAIT_BIT(TRAIT_CPU_ARITHMETIC);
        found |= here;
    }
    return found;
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
