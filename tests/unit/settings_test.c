// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/support.h"

#include <sys/stat.h>

#include "common/config/also_jobcomp.h"
#include "common/config/plugstack.h"
#include "common/config/site.h"

static char complaints[4096];

static void note(const char *message)
{
    size_t used = strlen(complaints);
    snprintf(complaints + used, sizeof complaints - used, "%s\n", message);
}

static struct settings load_path(const char *path)
{
    struct settings settings;
    complaints[0] = '\0';
    settings_load(&settings, path, note);
    return settings;
}

static struct settings load(const char *text)
{
    write_file("j.yaml", text);
    return load_path("j.yaml");
}

TEST(an_empty_file_gives_the_defaults)
{
    static const char *const files[] = {"", "# nothing\n", "---\n", "{}"};
    for (size_t i = 0; i < LENGTH(files); i++) {
        struct settings settings = load(files[i]);
        assert_string_equal(complaints, "");
        assert_int_equal(settings.interval_ms, 10000);
        assert_int_equal(settings.series_points, 720);
        assert_int_equal(settings.keep_jobs_ms, 0);
        assert_string_equal(settings.collector.host, "");
    }
}

TEST(rules_of_advice_can_be_tuned_and_turned_off)
{
    struct settings settings =
        load("advice:\n  too_many_cores:\n    threshold: 42.5 %\n    min_runtime: 5m\n"
             "  idle: off\n  io_wait: {min_runtime: 0}\ninterval: 3\n");

    assert_string_equal(complaints, "");
    assert_near(settings.advice[RULE_TOO_MANY_CORES].threshold, 0.425, 1e-9);
    assert_int_equal(settings.advice[RULE_TOO_MANY_CORES].min_runtime_ms, 300000);
    assert_true(settings.advice[RULE_IDLE].is_off && !settings.advice[RULE_IDLE_TAIL].is_off);
    assert_int_equal(settings.advice[RULE_IO_WAIT].min_runtime_ms, 0);
    assert_int_equal(settings.interval_ms, 3000);
    assert_true(load("advice: off").advice[RULE_LONG_TIME_LIMIT].is_off);
    assert_false(load("advice:\n#  idle: off\n").advice[RULE_IDLE].is_off);
    assert_string_equal(complaints, "");
}

TEST(a_wrong_rule_is_named_and_the_rest_counts)
{
    struct settings settings =
        load("advice:\n  to_many_cores: off\n  idle:\n    threshold: 0.5\n  io_wait: off\n");

    assert_contains(
        complaints,
        "j.yaml:2: unknown key 'advice.to_many_cores'; the nearest is 'advice.too_many_cores'");
    assert_contains(complaints,
                    "j.yaml:4: 'advice.idle.threshold' cannot be '0.5'; it takes a percentage");
    assert_true(settings.advice[RULE_IO_WAIT].is_off);
}

TEST(groups_are_given_accounts_in_any_form_of_list)
{
    struct settings settings = load("account_viewers:\n  a: [x, y]\n  b: x, z\n  c:\n    - w\n  d: "
                                    "[]\nalso_jobcomp: filetxt\n");

    assert_string_equal(settings.account_viewers, "a\tx,y\nb\tx, z\nc\tw\n");
    assert_contains(complaints, "j.yaml:6: the group 'd' needs accounts");
    assert_string_equal(settings.also_jobcomp, "jobcomp/filetxt");
    assert_string_equal(load("also_jobcomp: jobcomp/jobeff").also_jobcomp, "");
    assert_contains(complaints, "another jobcomp plugin");
}

TEST(an_error_that_may_hide_the_stores_place_is_noted)
{
    assert_true(load("collector: ctl\nsummary: [\nstore: /data/j.db\n").may_lack_store);
    assert_true(load("collector: ctl\nstor: /data/j.db\n").may_lack_store);
    assert_true(load("collector: ctl\nstore: data/j.db\n").may_lack_store);
    assert_false(load("store: /data/j.db\nsummary: [\n").may_lack_store);
    assert_false(load("collector: ctl\nintervall: 5\n").may_lack_store);
}

TEST(files_as_people_save_them_read_alike)
{
    static const char *const files[] = {
        "collector: ctl:99\ninterval: 60\nsummary: off\n",
        "\uFEFFcollector: ctl:99\r\ninterval: 60s\r\nsummary: False\r\n",
        "---\ncollector:\t'ctl:99'  # head node\n\ninterval: 1m\nsummary: no",
        "  collector: \"ctl:99\"\n  interval: 1.0 min\n  summary: OFF\n...\n",
    };
    for (size_t i = 0; i < LENGTH(files); i++) {
        struct settings settings = load(files[i]);
        assert_string_equal(complaints, "");
        assert_string_equal(settings.collector.host, "ctl");
        assert_int_equal(settings.collector.port, 99);
        assert_int_equal(settings.interval_ms, 60000);
        assert_int_equal(settings.summary, SUMMARY_OFF);
    }
}

TEST(partitions_and_sampling_are_read_in_any_form)
{
    static const char *const files[] = {
        "partitions: [debug, gpu]\nsampling: off\n",
        "partitions: debug,gpu\nsampling: No\n",
        "partitions:\r\n  - debug\r\n  - gpu\r\nsampling: FALSE\r\n",
    };
    for (size_t i = 0; i < LENGTH(files); i++) {
        struct settings settings = load(files[i]);
        assert_string_equal(complaints, "");
        assert_string_equal(settings.partitions, "debug gpu");
        assert_true(settings.sampling_is_off);
    }
    assert_false(load("sampling: True\n").sampling_is_off);
    load("partitions: []\n");
    assert_contains(complaints, "'partitions' needs one value");
}

TEST(a_wrong_line_is_named_and_the_others_count)
{
    static const struct {
        const char *line, *complaint;
    } cases[] = {
        {"colector: x", "j.yaml:2: unknown key 'colector'; the nearest is 'collector'"},
        {"Series-Points: 99", "the nearest is 'series_points'"},
        {"interval: 0", "j.yaml:2: 'interval' cannot be '0'"},
        {"interval: 1.5", "whole seconds"},
        {"interval:", "'interval' needs one value"},
        {"interval: [1, {a: b}]", "'interval' needs one value"},
        {"collector: http://ctl", "HOST or HOST:PORT"},
        {"collector: ctl:70000", "HOST or HOST:PORT"},
        {"store: jobeff.db", "absolute path"},
        {"keep_jobs: 90", "with its unit"},
        {"keep_jobs: 6m", "a day or more"},
        {"admins: twice", "j.yaml:2: 'admins' is set twice"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        char text[256];
        snprintf(text, sizeof text, "admins: staff\n%s\nseries_points: 100\n", cases[i].line);
        struct settings settings = load(text);
        assert_contains(complaints, cases[i].complaint);
        assert_int_equal(settings.series_points, 100);
        assert_int_equal(settings.interval_ms, 10000);
        assert_int_equal(settings.keep_jobs_ms, 0);
    }
}

TEST(what_precedes_a_syntax_error_counts)
{
    struct settings settings = load("collector: '[::1]:5'\nadmins: a\ninterval 5\nsummary: off\n");
    assert_contains(complaints, "j.yaml:3: ");
    assert_string_equal(settings.collector.host, "::1");

    load("collector:ctl\n");
    assert_contains(complaints,
                    "j.yaml:1: expected 'key: value', with a plain space after the colon");
}

TEST(a_file_that_cannot_be_read_is_named)
{
    load_path("missing.yaml");
    assert_contains(complaints, "missing.yaml: No such file");
    assert_int_equal(mkfifo("pipe", 0600), 0);
    load_path("pipe");
    assert_contains(complaints, "not a plain file");
}

TEST(slurmctld_reads_also_jobcomp_as_the_collector_does)
{
    static const char *const texts[] = {
        "also_jobcomp: filetxt\n",
        "\xef\xbb\xbfpartitions: [a]\r\nadvice: {idle: off}\r\nalso_jobcomp: 'jobcomp/kafka'\r\n",
        "help_url: also_jobcomp\nadmins: staff\n",
        "account_viewers:\n  also_jobcomp: physics\n",
        "also_jobcomp: ../../evil\n",
        "",
    };
    char type[JOBCOMP_TYPE_BYTES];

    for (size_t i = 0; i < LENGTH(texts); i++) {
        const struct settings settings = load(texts[i]);
        also_jobcomp_read("j.yaml", type);
        assert_string_equal(type, settings.also_jobcomp);
        assert_int_equal(*type != 0, i < 2);
    }
}

TEST(slurm_conf_is_read_through_includes)
{
    struct site site;
    struct failure failure;

    write_file("etc/slurm.conf",
               "ClusterName=x # SlurmUser=nobody\ninclude %c.conf\r\n"
               "AuthInfo=ttl=5,socket=/run/m.sock,x=y\ninclude slurm.conf.missing\n");
    write_file("etc/x.conf", "  slurmuser = 64030 SlurmctldLogFile=\"/var/log/ctl\"\n");
    assert_int_equal(site_load(&site, "etc/slurm.conf", &failure), 0);
    assert_int_equal(site.slurm_uid, 64030);
    assert_int_equal(site.slurmd_uid, 0);
    assert_string_equal(site.munge_socket, "/run/m.sock");
    assert_string_equal(site.controller_log, "/var/log/ctl");

    write_file("etc/x.conf", "SlurmUser=no-such-user\n");
    assert_int_equal(site_load(&site, "etc/slurm.conf", &failure), -1);
    assert_contains(failure.text, "SlurmUser 'no-such-user' is no user");
}

static struct site site_with(const char *format)
{
    char host[256] = "";
    struct failure failure;
    struct site site;

    gethostname(host, sizeof host - 1);
    write_file("slurm.conf", arena_printf(&scratch, format, host));
    assert_int_equal(site_load(&site, "slurm.conf", &failure), 0);
    return site;
}

TEST(only_a_later_controller_is_a_backup)
{
    assert_int_equal(site_with("SlurmctldHost=%s(10.0.0.1)\nSlurmctldHost=other").role,
                     ROLE_PRIMARY);
    assert_int_equal(site_with("SlurmctldHost=other\nSlurmctldHost=%s(10.0.0.2)").role,
                     ROLE_BACKUP);
    assert_int_equal(site_with("BackupController=%s\nControlMachine=other").role, ROLE_BACKUP);
    assert_int_equal(site_with("SlurmctldHost=%sx").role, ROLE_OTHER);

    const struct site shared = site_with("SlurmctldHost=other,%s(service)");
    assert_int_equal(shared.role, ROLE_PRIMARY);
    assert_string_equal(shared.primary, "service");
}

TEST(a_host_takes_its_own_clusters_collector_and_above_that_the_one_of_plugstack)
{
    write_file("etc/slurm.conf", "ClusterName=Beta\n");
    slurm_conf_choose("etc/slurm.conf");
    struct settings settings =
        load("collector: old\ncollectors:\n  alpha: a\n  BETA: b:7\n  gamma: 'c d'\n");
    assert_string_equal(settings.collector.host, "b");
    assert_int_equal(settings.collector.port, 7);
    assert_string_equal(settings_collector_of(&settings, "Alpha")->host, "a");
    assert_null(settings_collector_of(&settings, "gamma"));
    assert_contains(complaints, "j.yaml:5: the cluster 'gamma' needs HOST");

    write_file("etc/plugstack.conf", "# optional spank_jobeff.so collector=no\ninclude *.stack\n");
    write_file(
        "etc/a.stack",
        "optional other.so collector=no\r\nrequired /lib/spank_jobeff.so\tcollector=p:8\r\n");
    plugstack_add_collector(&settings, note);
    slurm_conf_choose(NULL);
    assert_string_equal(settings.collector.host, "p");
    assert_int_equal(settings.collector.port, 8);
}

// The last test, as it changes the process for good.
TEST(a_brief_program_reads_slurm_conf_once)
{
    char cluster[CLUSTER_NAME_BYTES];

    site_read_once();
    site_cluster("slurm.conf", cluster);
    write_file("slurm.conf", "ClusterName=first\n");
    site_cluster("slurm.conf", cluster);
    write_file("slurm.conf", "ClusterName=changed\n");
    site_cluster("slurm.conf", cluster);
    assert_string_equal(cluster, "first");
    write_file("other.conf", "ClusterName=other\n");
    site_cluster("other.conf", cluster);
    assert_string_equal(cluster, "other");
}

RUN_TESTS(CASE(an_empty_file_gives_the_defaults), CASE(rules_of_advice_can_be_tuned_and_turned_off),
          CASE(a_wrong_rule_is_named_and_the_rest_counts),
          CASE(groups_are_given_accounts_in_any_form_of_list),
          CASE(an_error_that_may_hide_the_stores_place_is_noted),
          CASE(files_as_people_save_them_read_alike),
          CASE(partitions_and_sampling_are_read_in_any_form),
          CASE(a_wrong_line_is_named_and_the_others_count),
          CASE(what_precedes_a_syntax_error_counts), CASE(a_file_that_cannot_be_read_is_named),
          CASE(slurmctld_reads_also_jobcomp_as_the_collector_does),
          CASE(slurm_conf_is_read_through_includes), CASE(only_a_later_controller_is_a_backup),
          CASE(a_host_takes_its_own_clusters_collector_and_above_that_the_one_of_plugstack),
          CASE(a_brief_program_reads_slurm_conf_once))
