// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/config/also_jobcomp.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <yaml.h>

// A longer file is no jobeff.yaml.
#define EVENTS_MAX 65536

bool also_jobcomp_parse(const char *text, void *type, size_t size)
{
    static const char prefix[] = "jobcomp/";
    const char *name = text + (strncmp(text, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0);

    if (!*name || name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-")] ||
        strcmp(name, "jobeff") == 0 || strlen(prefix) + strlen(name) >= size)
        return false;
    snprintf(type, size, "%s%s", strcmp(name, "none") ? prefix : "",
             strcmp(name, "none") ? name : "");
    return true;
}

static void find_key(yaml_parser_t *parser, char type[JOBCOMP_TYPE_BYTES])
{
    yaml_event_t event;
    int depth = 0;
    bool is_key = true, follows_key = false;

    for (int i = 0; i < EVENTS_MAX && yaml_parser_parse(parser, &event) && event.type; i++) {
        const char *text = event.type == YAML_SCALAR_EVENT ? (char *)event.data.scalar.value : "";
        if (follows_key)
            also_jobcomp_parse(text, type, JOBCOMP_TYPE_BYTES);
        follows_key = depth == 1 && is_key && strcmp(text, "also_jobcomp") == 0;
        depth -= event.type == YAML_MAPPING_END_EVENT || event.type == YAML_SEQUENCE_END_EVENT;
        bool opens =
            event.type == YAML_MAPPING_START_EVENT || event.type == YAML_SEQUENCE_START_EVENT;
        // At the top, keys and values take turns.
        is_key = depth == 0 || (depth == 1 && !opens ? !is_key : is_key);
        depth += opens;
        yaml_event_delete(&event);
    }
}

void also_jobcomp_read(const char *path, char type[JOBCOMP_TYPE_BYTES])
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    yaml_parser_t parser;

    type[0] = '\0';
    if (file && yaml_parser_initialize(&parser)) {
        yaml_parser_set_input_file(&parser, file);
        find_key(&parser, type);
        yaml_parser_delete(&parser);
    }
    if (file)
        fclose(file);
    else if (fd >= 0)
        close(fd);
}
