// SPDX-License-Identifier: GPL-2.0-or-later
// The table of keys, and what each accepts.
#include "common/config/settings.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/util/parse.h"

#define DEFAULT_PORT 6847
#define SERIES_POINTS_MIN 16
#define KEY_BYTES 64
#define NOTIFY_KEY "notify"

// Each returns whether the text was valid, and changes the field only if so.
typedef bool parse_fn(const char *text, void *field, size_t size);

static bool parse_text(const char *text, void *field, size_t size)
{
    if (strlen(text) >= size)
        return false;
    snprintf(field, size, "%s", text);
    return true;
}

static bool parse_names(const char *text, void *field, size_t size)
{
    if (!text[strspn(text, ", ")] || !parse_text(text, field, size))
        return false;
    for (char *comma; (comma = strchr(field, ','));)
        *comma = ' ';
    return true;
}

static bool parse_path(const char *text, void *field, size_t size)
{
    // Leaves room for the names of the files beside the store.
    return text[0] == '/' && text[strlen(text) - 1] != '/' && parse_text(text, field, size - 128);
}

static bool parse_address(const char *text, void *field, size_t size)
{
    struct address address = {0};
    uint32_t port = DEFAULT_PORT;
    bool bracketed = text[0] == '[';
    const char *host = text + bracketed, *rest = host;

    while (isalnum((unsigned char)*rest) || (*rest && strchr(bracketed ? ":.%" : "-._", *rest)))
        rest++;
    size_t length = (size_t)(rest - host);
    if (length == 0 || length >= sizeof address.host || (bracketed && *rest++ != ']'))
        return false;
    if (*rest && (*rest != ':' || parse_uint32(rest + 1, &port) < 0))
        return false;
    if (port == 0 || port > UINT16_MAX)
        return false;
    memcpy(address.host, host, length);
    address.port = (uint16_t)port;
    memcpy(field, &address, size);
    return true;
}

// A slip here would delete history, so the unit is required, and "6m" is too short to pass.
static bool parse_keep(const char *text, void *field, size_t size)
{
    int64_t ms = 0;
    bool for_ever = strcasecmp(text, "forever") == 0 || strcasecmp(text, "for ever") == 0;
    if (!for_ever && (parse_duration(text, 0, &ms) < 0 || ms < DAY_MS))
        return false;
    memcpy(field, &ms, size);
    return true;
}

static bool parse_points(const char *text, void *field, size_t size)
{
    uint32_t points;
    if (parse_uint32(text, &points) < 0 || points < SERIES_POINTS_MIN || points > SERIES_POINTS_MAX)
        return false;
    memcpy(field, &points, size);
    return true;
}

// What the key takes is below it.
static bool parse_nothing(const char *text, void *field, size_t size)
{
    (void)text;
    (void)field;
    (void)size;
    return false;
}

static bool parse_off(const char *text, void *field, size_t size)
{
    bool is_off = is_one_of(text, "off no false 0");
    if (!is_off && !is_one_of(text, "on yes true 1"))
        return false;
    memcpy(field, &is_off, size);
    return true;
}

// The sign is required: a bare 2 could be a factor, or a slip for 2%.
static bool parse_percent(const char *text, void *field, size_t size)
{
    double share = 0;
    if (scan_decimal(&text, &share) < 0 || strcmp(text + strspn(text, " "), "%") != 0 ||
        share > 100 * THRESHOLD_MAX)
        return false;
    share /= 100;
    memcpy(field, &share, size);
    return true;
}

static bool parse_runtime(const char *text, void *field, size_t size)
{
    int64_t ms;
    if (parse_duration(text, SECOND_MS, &ms) < 0)
        return false;
    memcpy(field, &ms, size);
    return true;
}

#define MEMBER(name) offsetof(struct settings, name), sizeof(((struct settings *)NULL)->name)

static const char keep_form[] = "a day or more with its unit, such as 90d or 2y, or forever";

static const struct key {
    const char *name;
    size_t offset, size;
    parse_fn *parse;
    const char *form;
} keys[] = {
    {"collector", MEMBER(collector), parse_address, "HOST or HOST:PORT"},
    {COLLECTORS_KEY, MEMBER(collectors), parse_nothing, "lines of 'CLUSTER: HOST' below it"},
    {"interval", MEMBER(interval_ms), parse_interval, INTERVAL_FORM},
    {"min_interval", MEMBER(min_interval_ms), parse_interval, INTERVAL_FORM},
    {"summary", MEMBER(summary), parse_place, PLACE_FORM},
    {"sampling", MEMBER(sampling_is_off), parse_off, "on or off"},
    {"programs", MEMBER(programs_are_off), parse_off, "on or off"},
    {"hints", MEMBER(hints_are_off), parse_off, "on or off"},
    {"partitions", MEMBER(partitions), parse_names, "names, such as [debug, short]"},
    {"store", MEMBER(store), parse_path, "the absolute path of a file"},
    {"series_points", MEMBER(series_points), parse_points, "a number from 16 to 2000"},
    {"admins", MEMBER(admins), parse_text, "a group's name"},
    {VIEWERS_KEY, MEMBER(account_viewers), parse_nothing,
     "lines of 'GROUP: [ACCOUNT, ...]' below it"},
    {"also_jobcomp", MEMBER(also_jobcomp), also_jobcomp_parse,
     "another jobcomp plugin, such as jobcomp/filetxt"},
    {"keep_series", MEMBER(keep_series_ms), parse_keep, keep_form},
    {"keep_jobs", MEMBER(keep_jobs_ms), parse_keep, keep_form},
    {NOTIFY_KEY, 0, 0, parse_nothing, "the settings of jobeff-notify below it"},
    {"help_url", MEMBER(help_url), parse_text, "a link of at most 255 characters"},
};

// Each rule has these, after "advice." and its name.
static const struct key rule_keys[] = {
    {"", MEMBER(advice[0].is_off), parse_off,
     "on or off, or else threshold and min_runtime below it"},
    {".threshold", MEMBER(advice[0].threshold), parse_percent, "a percentage, such as 65%"},
    {".min_runtime", MEMBER(advice[0].min_runtime_ms), parse_runtime, "a time, such as 30s or 5m"},
};

static struct key key_at(size_t index, char name[KEY_BYTES])
{
    if (index < LENGTH(keys))
        return keys[index];

    size_t rule = (index - LENGTH(keys)) / LENGTH(rule_keys);
    struct key key = rule_keys[(index - LENGTH(keys)) % LENGTH(rule_keys)];
    snprintf(name, KEY_BYTES, "advice.%s%s", rule_defaults[rule].name, key.name);
    key.name = name;
    key.offset += rule * sizeof(struct rule_limits);
    return key;
}

static size_t edit_distance(const char *typed, const char *known)
{
    size_t row[KEY_BYTES], length = MIN(strlen(known), LENGTH(row) - 1);

    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *typed; typed++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (tolower((unsigned char)*typed) != known[j - 1]);
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

static struct key nearest_key(const char *typed, char name[KEY_BYTES])
{
    size_t nearest = 0, least = SIZE_MAX;

    for (size_t i = 0; least > 0 && i < LENGTH(keys) + RULE_COUNT * LENGTH(rule_keys); i++) {
        size_t distance = edit_distance(typed, key_at(i, name).name);
        nearest = distance < least ? i : nearest;
        least = MIN(least, distance);
    }
    return key_at(nearest, name);
}

static int set_all_rules(struct settings *settings, const char *value, struct failure *failure)
{
    for (enum rule rule = 0; value && *value && rule < RULE_COUNT; rule++)
        if (!parse_off(value, &settings->advice[rule].is_off, sizeof(bool)))
            return FAIL(failure, "'advice' cannot be '%.60s'; it takes off, or rules below it",
                        value);
    return value ? 0 : FAIL(failure, "'advice' takes off, or rules below it, but no list");
}

static int add_account_viewer(struct settings *settings, const char *group, const char *accounts,
                              struct failure *failure)
{
    size_t used = strlen(settings->account_viewers), room = sizeof settings->account_viewers - used;

    if (!*group || !accounts || !*accounts || strpbrk(group, "\t\n") || strpbrk(accounts, "\t\n"))
        return FAIL(failure, "the group '%.60s' needs accounts, such as [physics, astro]", group);
    if (strlen(group) + strlen(accounts) + strlen("\t\n") >= room)
        return FAIL(failure, "'account_viewers' holds 32 KiB at most; '%.60s' is left out", group);
    snprintf(settings->account_viewers + used, room, "%s\t%s\n", group, accounts);
    return 0;
}

const struct address *settings_collector_of(const struct settings *settings, const char *cluster)
{
    for (size_t i = 0; i < settings->collector_count; i++)
        if (strcasecmp(settings->collectors[i].cluster, cluster) == 0)
            return &settings->collectors[i].address;
    return NULL;
}

static int add_collector(struct settings *settings, const char *cluster, const char *host,
                         struct failure *failure)
{
    struct cluster_collector entry = {.cluster = ""};
    size_t place = 0;

    if (!*cluster || strlen(cluster) >= sizeof entry.cluster || strpbrk(cluster, " ,;"))
        return FAIL(failure, "'%.60s' cannot be a cluster's name", cluster);
    if (!host || !parse_address(host, &entry.address, sizeof entry.address))
        return FAIL(failure, "the cluster '%s' needs HOST or HOST:PORT", cluster);
    for (size_t i = 0; cluster[i]; i++)
        entry.cluster[i] = (char)tolower((unsigned char)cluster[i]);
    while (place < settings->collector_count &&
           strcmp(settings->collectors[place].cluster, entry.cluster) != 0)
        place++;
    if (place == CLUSTERS_MAX)
        return FAIL(failure, "'" COLLECTORS_KEY "' holds %d clusters at most; '%s' is left out",
                    CLUSTERS_MAX, cluster);
    settings->collectors[place] = entry;
    settings->collector_count = MAX(settings->collector_count, place + 1);
    return 0;
}

int settings_set(struct settings *settings, const char *name, const char *value,
                 struct failure *failure)
{
    char known[KEY_BYTES];
    const struct key nearest = nearest_key(name, known), *key = &nearest;

    if (strncmp(name, VIEWERS_PREFIX, strlen(VIEWERS_PREFIX)) == 0)
        return add_account_viewer(settings, name + strlen(VIEWERS_PREFIX), value, failure);
    if (strncmp(name, COLLECTORS_KEY ".", strlen(COLLECTORS_KEY ".")) == 0)
        return add_collector(settings, name + strlen(COLLECTORS_KEY "."), value, failure);
    if ((strcmp(name, VIEWERS_KEY) == 0 || strcmp(name, COLLECTORS_KEY) == 0) && value && !*value)
        return 0;
    // jobeff-notify reads those itself.
    if (strcmp(name, NOTIFY_KEY) == 0 && (!value || !*value))
        return 0;
    if (strcmp(name, "advice") == 0)
        return set_all_rules(settings, value, failure);
    if (strcmp(name, key->name) != 0)
        return FAIL(failure, "unknown key '%.60s'; the nearest is '%s'", name, key->name);
    if (!value || !*value)
        return FAIL(failure, "'%s' needs one value: %s", name, key->form);
    if (!key->parse(value, (char *)settings + key->offset, key->size))
        return FAIL(failure, "'%s' cannot be '%.60s'; it takes %s", name, value, key->form);
    return 0;
}

void settings_default(struct settings *settings)
{
    *settings = (struct settings){
        .interval_ms = 10 * SECOND_MS,
        .min_interval_ms = SECOND_MS,
        .summary = SUMMARY_AUTO,
        .store = LOCALSTATEDIR "/lib/jobeff/jobeff.db",
        .series_points = 720,
    };
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        settings->advice[rule] = (struct rule_limits){false, rule_defaults[rule].threshold,
                                                      rule_defaults[rule].min_runtime_ms};
}

void settings_beside_store(const struct settings *settings, const char *name, char path[PATH_MAX])
{
    int length = (int)(strrchr(settings->store, '/') - settings->store);
    snprintf(path, PATH_MAX, "%.*s/%s", length, settings->store, name);
}
