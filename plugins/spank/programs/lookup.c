// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/programs/lookup.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/util/parse.h"
#include "plugins/spank/programs/interpreters.h"
#include "plugins/spank/sources/kernel_file.h"

#define LINES_MAX 65536 // of maps, or variables

// A launcher's own variable comes first, as its ranks inherit Slurm's from the step around it.
static const char *const rank_variables[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK",
                                             "SLURM_PROCID"};

void program_name(char name[PROGRAM_NAME_BYTES], const char *process, const char *file,
                  const char *script)
{
    bool runs_scripts = is_interpreter(file);
    bool is_cut = strlen(process) == PROCESS_NAME_BYTES - 1 && strstr(file, process) == file;

    // The kernel names a process after the script whose first line started it.
    if (runs_scripts && !script && !is_interpreter(process))
        script = process;
    snprintf(name, PROGRAM_NAME_BYTES, "%s%s%s", runs_scripts || is_cut ? file : process,
             script ? " " : "", script ? script : "");
}

static FILE *open_in(int folder, const char *name)
{
    int fd = openat(folder, name, O_RDONLY | O_CLOEXEC);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");

    if (fd >= 0 && !file)
        close(fd);
    return file;
}

// A line is "START-END rwxp OFFSET DEVICE INODE PATH".
static void read_code(int folder, struct lookup *lookup)
{
    FILE *maps = open_in(folder, "maps");
    char *line = NULL, *at;
    size_t capacity = 0;

    for (int i = 0; maps && i < LINES_MAX && getline(&line, &capacity, maps) > 0; i++) {
        struct found_mapping mapping = {.start = strtoull(line, &at, 16)};
        mapping.end = strtoull(at + (*at == '-'), &at, 16);
        char *path = strpbrk(at, "/[");
        if (!path || strnlen(at, 4) < 4 || at[3] != 'x')
            continue;
        path[strcspn(path, "\n")] = '\0';
        mapping.library = library_at(path, mapping.end - mapping.start);
        lookup->wants_rank |= mapping.library.kind == CODE_MPI;
        buffer_append(&lookup->code, &mapping, sizeof mapping);
    }
    if (maps)
        fclose(maps);
    free(line);
}

static uint32_t read_rank(int folder)
{
    FILE *variables = open_in(folder, "environ");
    size_t capacity = 0, best = LENGTH(rank_variables);
    uint32_t rank = NO_RANK;
    char *item = NULL;

    for (int i = 0; variables && i < LINES_MAX && getdelim(&item, &capacity, '\0', variables) > 0;
         i++) {
        char *value = item;
        const char *name = strsep(&value, "=");
        for (size_t j = 0; value && j < best; j++)
            if (strcmp(name, rank_variables[j]) == 0 && parse_uint32(value, &rank) == 0)
                best = j;
    }
    if (variables)
        fclose(variables);
    free(item);
    return rank;
}

// Empty if the process has ended.
static struct library read_file_name(int folder)
{
    char path[PATH_MAX] = "";

    return library_at(readlinkat(folder, "exe", path, sizeof path - 1) > 0 ? path : "", 0);
}

// An exec in between would give one program's name to another's arguments.
static bool read_name(int folder, struct lookup *lookup)
{
    const struct library file = read_file_name(folder);
    char process[32], words[16 * KIB];
    bool runs_scripts = is_interpreter(file.name);
    int fd = runs_scripts ? openat(folder, "cmdline", O_RDONLY | O_CLOEXEC) : -1;
    ssize_t size = fd < 0 ? 0 : read(fd, words, sizeof words);

    if (fd >= 0)
        close(fd);
    if (!kernel_file_read(folder, "comm", process, sizeof process) || (runs_scripts && size <= 0) ||
        strcmp(file.name, read_file_name(folder).name) != 0)
        return false;
    process[strcspn(process, "\n")] = '\0';
    // A program may have put its arguments into its own name.
    program_name(lookup->program, runs_scripts ? file.name : process, file.name,
                 runs_scripts ? interpreter_script(file.name, words, (size_t)size) : NULL);
    return true;
}

void lookup_process(const char *folder, struct lookup *lookup)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    lookup->is_found = fd >= 0 && read_name(fd, lookup);
    if (lookup->is_found && lookup->wants_code)
        read_code(fd, lookup);
    lookup->is_found &= !lookup->wants_code || lookup->code.size > 0;
    lookup->rank = lookup->is_found && lookup->wants_rank ? read_rank(fd) : NO_RANK;
    if (fd >= 0)
        close(fd);
}
