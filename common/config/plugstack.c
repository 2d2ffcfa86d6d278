// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/config/plugstack.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "common/config/site.h"
#include "common/util/parse.h"

#define INCLUDE_DEPTH_MAX 8

static void take_arguments(const char *text, struct plugstack_line *line)
{
    char word[KIB], interval[KIB];
    int length = 0;

    // After the kind and the plugin.
    sscanf(text, "%*s %*s%n", &length);
    for (text += length; sscanf(text, "%1023s%n", word, &length) == 1; text += length)
        if (sscanf(word, "config=%1023s", line->config) != 1 &&
            sscanf(word, "collector=%1023s", line->collector) != 1 &&
            sscanf(word, "interval=%1023s", interval) != 1 && !*line->unknown)
            memcpy(line->unknown, word, sizeof word);
}

// NOLINTNEXTLINE(misc-no-recursion): INCLUDE_DEPTH_MAX deep
static void search(const char *path, int depth, struct plugstack_line *line)
{
    FILE *file = fopen(path, "re");
    char text[2 * KIB], kind[16], name[KIB], pattern[PATH_MAX];

    while (file && fgets(text, sizeof text, file)) {
        glob_t files = {0};
        text[strcspn(text, "#")] = '\0';
        if (sscanf(text, "%15s %1023s", kind, name) != 2)
            continue;
        conf_path_beside(path, name, pattern);
        if (is_one_of(kind, "include") && depth < INCLUDE_DEPTH_MAX &&
            glob(pattern, 0, NULL, &files) == 0)
            for (size_t i = 0; i < files.gl_pathc; i++)
                search(files.gl_pathv[i], depth + 1, line);
        globfree(&files);
        if (is_one_of(kind, "optional required") && strcmp(basename(name), SPANK_FILE) == 0 &&
            line->count++ == 0) {
            struct stat status;
            if (fstat(fileno(file), &status) == 0 && !(status.st_mode & S_IROTH))
                snprintf(line->private_file, sizeof line->private_file, "%s", path);
            snprintf(line->plugin, sizeof line->plugin, "%s", name);
            take_arguments(text, line);
        }
    }
    if (file)
        fclose(file);
}

void plugstack_read(const char *conf_path, struct plugstack_line *line)
{
    *line = (struct plugstack_line){.plugin = ""};
    site_plugstack(conf_path, line->file);
    search(line->file, 0, line);
}

void plugstack_add_collector(struct settings *settings, complain_fn *complain)
{
    struct plugstack_line line;
    struct failure failure;

    plugstack_read(slurm_conf_path(), &line);
    if (*line.collector && settings_set(settings, "collector", line.collector, &failure) < 0 &&
        complain) {
        failure_describe(&failure, "%s: %s", line.file, failure.text);
        complain(failure.text);
    }
}
