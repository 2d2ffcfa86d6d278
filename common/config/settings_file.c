// SPDX-License-Identifier: GPL-2.0-or-later
// Reads the settings from YAML. It goes event by event, so what precedes a syntax error counts.
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <yaml.h>

#include "common/config/settings.h"
#include "common/util/arena.h"
#include "common/util/parse.h"

#define NESTING_MAX 2
#define FILE_MAX_BYTES ((off_t)(64 * KIB))

struct reader {
    yaml_parser_t parser;
    const char *path;
    complain_fn *complain;
    struct settings *settings;
    char seen[4096]; // the keys so far, as is_one_of wants them
};

static void complain_at(const struct reader *reader, size_t line, const char *text)
{
    struct failure message;
    failure_describe(&message, "%s:%zu: %s", reader->path, line + 1, text);
    reader->complain(message.text);
}

// Returns false at the end of the file, or after complaining.
static bool next_event(struct reader *reader, yaml_event_t *event)
{
    const yaml_parser_t *parser = &reader->parser;

    if (yaml_parser_parse(&reader->parser, event))
        return event->type != YAML_STREAM_END_EVENT && event->type != YAML_NO_EVENT;

    struct failure why;
    reader->settings->may_lack_store = !is_one_of("store", reader->seen);
    if (parser->error == YAML_READER_ERROR) {
        failure_describe(&why, "%s: %s at byte %zu; save the file as UTF-8", reader->path,
                         parser->problem, parser->problem_offset);
        reader->complain(why.text);
        return false;
    }
    failure_describe(&why,
                     "%s; each line must be 'key: value', indented with spaces if at all. "
                     "The rest of the file is ignored",
                     parser->problem ? parser->problem : "out of memory");
    complain_at(reader, (parser->context ? parser->context_mark : parser->problem_mark).line,
                why.text);
    return false;
}

// Reads a scalar, or the start of a list or mapping. Their content is skipped, unless the caller
// `enters` them.
static bool next_node(struct reader *reader, yaml_event_t *node, bool enters)
{
    if (!next_event(reader, node))
        return false;
    if (enters)
        return true;
    int depth = node->type == YAML_MAPPING_START_EVENT || node->type == YAML_SEQUENCE_START_EVENT;
    yaml_event_t inner;
    while (depth > 0 && next_event(reader, &inner)) {
        depth += inner.type == YAML_MAPPING_START_EVENT || inner.type == YAML_SEQUENCE_START_EVENT;
        depth -= inner.type == YAML_MAPPING_END_EVENT || inner.type == YAML_SEQUENCE_END_EVENT;
        yaml_event_delete(&inner);
    }
    return depth == 0;
}

static const char *scalar_of(const yaml_event_t *event)
{
    return event->type == YAML_SCALAR_EVENT ? (const char *)event->data.scalar.value : NULL;
}

static void apply(struct reader *reader, const char *name, const yaml_event_t *key,
                  const char *value)
{
    size_t used = strlen(reader->seen);
    struct failure failure;

    if (settings_set(reader->settings, name, value, &failure) < 0) {
        reader->settings->may_lack_store |= strstr(failure.text, "'store'") != NULL;
        complain_at(reader, key->start_mark.line, failure.text);
    } else if (is_one_of(name, reader->seen)) {
        failure_describe(&failure, "'%s' is set twice; this line counts%s", name,
                         strncmp(name, VIEWERS_KEY, strlen(VIEWERS_KEY)) == 0 ? " too" : "");
        complain_at(reader, key->start_mark.line, failure.text);
    } else {
        snprintf(reader->seen + used, sizeof reader->seen - used, "%s ", name);
    }
}

// Only partitions and a group's accounts are lists. The items count as if they had commas between
// them.
static bool read_list(struct reader *reader, const char *name, const yaml_event_t *key)
{
    struct arena arena = {0};
    bool takes_list =
        is_one_of(name, "partitions") || strncmp(name, VIEWERS_PREFIX, strlen(VIEWERS_PREFIX)) == 0;
    const char *items = takes_list ? "" : NULL;
    bool readable = true, ended = false;

    while (readable && !ended) {
        yaml_event_t item = {0};
        readable = next_node(reader, &item, false);
        ended = item.type == YAML_SEQUENCE_END_EVENT;
        if (!ended && items)
            items = scalar_of(&item)
                        ? arena_printf(&arena, "%s%s%s", items, *items ? "," : "", scalar_of(&item))
                        : NULL;
        yaml_event_delete(&item);
    }
    if (readable)
        apply(reader, name, key, items);
    arena_free(&arena);
    return readable;
}

// NOLINTNEXTLINE(misc-no-recursion): NESTING_MAX deep
static bool read_pairs(struct reader *reader, const char *parent, int depth)
{
    bool readable = true, ended = false;

    while (readable && !ended) {
        yaml_event_t key = {0}, value = {0};
        char name[256];

        readable = next_node(reader, &key, false);
        ended = key.type == YAML_MAPPING_END_EVENT;
        snprintf(name, sizeof name, "%s%s%s", parent, depth > 0 ? "." : "",
                 scalar_of(&key) ? scalar_of(&key) : "");
        bool has_keys = depth > 0
                            ? depth < NESTING_MAX
                            : is_one_of(name, "advice partitions " COLLECTORS_KEY " " VIEWERS_KEY);
        if (readable && !ended && (readable = next_node(reader, &value, has_keys))) {
            if (has_keys && value.type == YAML_MAPPING_START_EVENT)
                readable = read_pairs(reader, name, depth + 1);
            else if (has_keys && value.type == YAML_SEQUENCE_START_EVENT)
                readable = read_list(reader, name, &key);
            else
                apply(reader, name, &key, scalar_of(&value));
        }
        yaml_event_delete(&key);
        yaml_event_delete(&value);
    }
    return readable;
}

static void read_documents(struct reader *reader)
{
    yaml_event_t event;
    bool readable = true;

    while (readable && next_event(reader, &event)) {
        if (event.type == YAML_MAPPING_START_EVENT) {
            readable = read_pairs(reader, "", 0);
        } else if (event.type == YAML_SEQUENCE_START_EVENT ||
                   (scalar_of(&event) && *scalar_of(&event))) {
            complain_at(
                reader, event.start_mark.line,
                "expected 'key: value', with a plain space after the colon; the file is ignored");
            readable = false;
        }
        yaml_event_delete(&event);
    }
}

static FILE *open_settings(const char *path, struct failure *failure)
{
    struct stat status;
    FILE *file = NULL;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (fd >= 0 && fstat(fd, &status) == 0 &&
        (!S_ISREG(status.st_mode) || status.st_size > FILE_MAX_BYTES)) {
        failure_describe(failure, "%s: not a plain file of at most 64 KiB", path);
        errno = EINVAL;
    } else if (fd < 0 || !(file = fdopen(fd, "r"))) {
        failure_describe(failure, "%s: %m", path);
    }
    if (fd >= 0 && !file)
        close(fd);
    return file;
}

static void stay_silent(const char *message)
{
    (void)message;
}

// So that one file can serve several clusters.
static void take_own_collector(struct settings *settings)
{
    char cluster[CLUSTER_NAME_BYTES];

    if (settings->collector_count == 0)
        return;
    site_cluster(slurm_conf_path(), cluster);
    const struct address *own = settings_collector_of(settings, cluster);
    if (own)
        settings->collector = *own;
}

void settings_load(struct settings *settings, const char *path, complain_fn *complain)
{
    struct reader reader = {.path = path ? path : SETTINGS_FILE,
                            .complain = complain ? complain : stay_silent,
                            .settings = settings};
    struct failure failure;

    settings_default(settings);
    FILE *file = open_settings(reader.path, &failure);
    if (!file) {
        if (path || errno != ENOENT)
            reader.complain(failure.text);
        return;
    }
    if (yaml_parser_initialize(&reader.parser)) {
        yaml_parser_set_input_file(&reader.parser, file);
        read_documents(&reader);
        yaml_parser_delete(&reader.parser);
    }
    fclose(file);
    take_own_collector(settings);
}
