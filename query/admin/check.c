// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/admin/check.h"

#include <dirent.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "common/util/parse.h"
#include "query/admin/admin.h"
#include "query/output/terminal.h"

// Not folded, so that a remedy can be pasted.
static void print_line(const char *mark, const char *format, va_list arguments)
{
    struct arena scratch = {0};
    char text[2 * PATH_MAX];

    vsnprintf(text, sizeof text, format, arguments);
    printf("%s%s\n", mark, printable(&scratch, text, SIZE_MAX));
    arena_free(&scratch);
}

#define PRINT_LINE(mark)                                                                           \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    print_line(mark, format, arguments);                                                           \
    va_end(arguments)

void check_passed(const char *format, ...)
{
    PRINT_LINE("ok    ");
}

void check_skipped(const char *format, ...)
{
    PRINT_LINE("skip  ");
}

void check_failed(struct checkup *checkup, const char *format, ...)
{
    checkup->failures++;
    PRINT_LINE("FAIL  ");
}

void remedy_run(const char *format, ...)
{
    PRINT_LINE("      run: ");
}

void remedy_do(const char *format, ...)
{
    PRINT_LINE("      fix: ");
}

// By the name that it was started with: Debian's programs have another behind a link.
static pid_t find_daemon(const char *name)
{
    DIR *processes = opendir("/proc");
    const struct dirent *entry;
    pid_t found = 0;
    uint32_t pid;

    while (processes && !found && (entry = readdir(processes))) {
        char program[PATH_MAX];
        FILE *file = parse_uint32(entry->d_name, &pid) == 0
                         ? fopen(format_text("/proc/%u/cmdline", pid).chars, "re")
                         : NULL;
        if (!file)
            continue;
        if (fgets(program, sizeof program, file) && strcmp(basename(program), name) == 0)
            found = (pid_t)pid;
        fclose(file);
    }
    if (processes)
        closedir(processes);
    return found;
}

static void check_all(struct checkup *checkup)
{
    check_release(checkup);
    if (checkup->has_conf) {
        check_plugins(checkup);
        check_cgroups(checkup);
        check_ssh(checkup);
    }
    if (checkup->plugin_settings_path)
        check_link(checkup, checkup->plugin_settings_path);
    if (!checkup->plugin_settings_path || checkup->slurmctld)
        check_link(checkup, checkup->settings_path);
    if (geteuid() != 0 && (checkup->slurmd || checkup->slurmctld || checkup->holds_store)) {
        check_skipped("the daemons, the spools and the store, which only root can look into");
        return;
    }
    if (checkup->holds_store)
        check_store(checkup);
    if (checkup->holds_store || checkup->slurmctld)
        check_spool(checkup, "slurmctld's", controller_spool(checkup->site.slurm_uid));
    if (checkup->slurmd) {
        check_agent(checkup);
        check_spool(checkup, "this node's", node_spool(checkup->site.slurmd_uid));
    }
}

int view_check(const struct source *source)
{
    struct checkup checkup = {
        .arena = source->options->arena,
        .settings = source->settings,
        .settings_path = source->options->config ? source->options->config : SETTINGS_FILE,
        .slurm_conf = slurm_conf_path(),
        .slurmd = find_daemon("slurmd"),
        .slurmctld = find_daemon("slurmctld"),
        .has_own_settings = source->options->config != NULL,
    };
    // check_slurm_conf tells of a failure. The role is known even then.
    site_load(&checkup.site, checkup.slurm_conf, &(struct failure){""});
    checkup.holds_store = *source->settings->collector.host && checkup.site.role != ROLE_BACKUP &&
                          (checkup.site.role == ROLE_PRIMARY || checkup.slurmctld);

    bool is_controller = checkup.slurmctld || checkup.holds_store;

    printf("Checking this host as %s.\n",
           is_controller && checkup.slurmd ? "the controller and a node"
           : is_controller                 ? "the controller"
           : checkup.slurmd                ? "a node"
                                           : "a login host, as no Slurm daemon runs here");
    if (check_slurm_conf(&checkup))
        check_all(&checkup);
    if (checkup.failures > 0)
        printf("%s. Start with the first, which may cause the others.\n",
               format_count((double)checkup.failures, "failure").chars);
    return checkup.failures > 0;
}
