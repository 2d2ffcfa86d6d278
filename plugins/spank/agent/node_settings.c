// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/agent/node_settings.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "common/config/site.h"
#include "common/config/slurm_options.h"
#include "common/util/log.h"
#include "plugins/spank/agent/settings_cache.h"

#define ARGUMENTS_MAX 16

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static char latest_path[PATH_MAX], latest_collector[KIB], latest_node[NODE_NAME_BYTES];

static void complain(const char *message)
{
    log_message("%s", message);
}

static const char *value_after(const char *argument, const char *prefix)
{
    return strncmp(argument, prefix, strlen(prefix)) == 0 ? argument + strlen(prefix) : NULL;
}

// Returns whether the text has changed.
static bool remember(char *latest, size_t size, const char *text)
{
    pthread_mutex_lock(&mutex);
    bool has_changed = strncmp(latest, text, size - 1) != 0;
    snprintf(latest, size, "%s", text);
    pthread_mutex_unlock(&mutex);
    return has_changed;
}

static void log_as(const char *node)
{
    char path[PATH_MAX];

    site_node_log(slurm_conf_path(), node, path);
    log_to(path);
}

static void load(struct settings *settings, const char *const *arguments, size_t count)
{
    const char *path = "", *collector = "";
    struct failure failure;

    for (size_t i = 0; i < count; i++) {
        path = value_after(arguments[i], "config=") ? value_after(arguments[i], "config=") : path;
        collector = value_after(arguments[i], "collector=")
                        ? value_after(arguments[i], "collector=")
                        : collector;
    }
    remember(latest_path, sizeof latest_path, path);
    remember(latest_collector, sizeof latest_collector, collector);
    settings_cache_load(settings, *path ? path : NULL, complain);
    if (*collector && settings_set(settings, "collector", collector, &failure) < 0)
        log_message("plugstack.conf: %s", failure.text);

    for (size_t i = 0; i < count; i++) {
        const char *interval = value_after(arguments[i], "interval=");
        if (interval && settings_set(settings, "interval", interval, &failure) < 0)
            log_message("plugstack.conf: %s", failure.text);
        else if (!interval && !value_after(arguments[i], "config=") &&
                 !value_after(arguments[i], "collector="))
            log_message("plugstack.conf: unknown argument '%s'; use collector=HOST, interval=S or "
                        "config=FILE",
                        arguments[i]);
    }
}

void node_settings_begin(int argc, char **argv)
{
    struct settings settings;

    log_as(NULL);
    load(&settings, (const char *const *)argv, (size_t)argc);
}

void node_settings_path(char path[PATH_MAX])
{
    pthread_mutex_lock(&mutex);
    memcpy(path, latest_path, PATH_MAX);
    pthread_mutex_unlock(&mutex);
}

void node_settings_load(struct settings *settings)
{
    char path[PATH_MAX];

    node_settings_path(path);
    settings_cache_load(settings, *path ? path : NULL, NULL);
    pthread_mutex_lock(&mutex);
    if (*latest_collector)
        settings_set(settings, "collector", latest_collector, &(struct failure){""});
    pthread_mutex_unlock(&mutex);
}

void node_settings_for_step(struct settings *settings, const struct step_info *step)
{
    const char *arguments[ARGUMENTS_MAX], *text = NULL;
    struct failure failure;
    size_t count = 0;

    if (remember(latest_node, sizeof latest_node, step->node))
        log_as(step->node);
    while (count < ARGUMENTS_MAX && (text = step_next_text(step, TEXT_PLUGSTACK, text)))
        arguments[count++] = text;
    load(settings, arguments, count);

    text = step_text(step, "JOBEFF_SUMMARY");
    text = text ? text : step_text(step, SUMMARY_VARIABLE);
    if (text && *text && settings_set(settings, "summary", text, &failure) < 0)
        log_message("job %u: JOBEFF_SUMMARY is ignored: it takes " PLACE_FORM, step->facts.job_id);
    if ((text = step_text(step, TEXT_SUMMARY)))
        settings_set(settings, "summary", text, &failure);
    if ((text = step_text(step, TEXT_INTERVAL)))
        settings_set(settings, "interval", text, &failure);
    settings->interval_ms = MAX(settings->interval_ms, settings->min_interval_ms);
}
