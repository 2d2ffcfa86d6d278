// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/support.h"

#include "common/config/slurm_conf.h"
#include "plugins/spank/agent/site_limits.h"

static const char conf[] = "ClusterName=big\n"
                           "DefMemPerCPU=2000\n"
                           "Include %c-nodes.conf\n"
                           "PartitionName=DEFAULT MaxTime=2-0\n"
                           "PartitionName=main Nodes=ALL MaxMemPerNode=900\n"
                           "partitionname=fat Nodes=fat1 DefMemPerNode=9000 \\\n"
                           "    MaxTime=INFINITE OverSubscribe=EXCLUSIVE # whole nodes\r\n"
                           "PartitionName=wide MinNodes=2 MaxMemPerCPU=200 MaxCPUsPerNode=20 \\\n"
                           "    Exclusive=NODE OverSubscribe=NO GraceTime=60 QOS=wide\n"
                           "PartitionName=DEFAULT MaxTime=5\n";

static const char nodes[] =
    "NodeName=DEFAULT Sockets=2 CoresPerSocket=16 ThreadsPerCore=2 RealMemory=1000\n"
    "NodeName=n[01-99] Features=\"a,b\"\n"
    "NodeName=spec1 CoreSpecCount=2\n"
    "NodeName=cores1 CPUs=32\n"
    "NodeName=DEFAULT RealMemory=7\n"
    "NodeName=fat1 CPUs=48 RealMemory=9500 MemSpecLimit=500\n";

static const SiteLimits *limits_for(const char *node, const char *partition)
{
    write_file("etc/slurm.conf", conf);
    write_file("etc/big-nodes.conf", nodes);
    return site_limits_read(&scratch, "etc/slurm.conf", node, partition);
}

TEST(defaults_hold_for_the_lines_after_them)
{
    const SiteLimits *limits = limits_for("n07", "main");

    assert_int_equal(limits->node_cpus, 64);
    assert_int_equal(limits->node_memory_mib, 900);
    assert_int_equal(limits->max_time_seconds, 2 * 86400);
    assert_true(limits->default_memory_mib == 2000 &&
                limits->default_memory_unit == MEMORY_UNIT__PER_CPU);
    assert_false(limits->whole_nodes);
}

TEST(a_lines_own_values_count_before_the_defaults)
{
    const SiteLimits *limits = limits_for("fat1", "fat");

    assert_int_equal(limits->node_cpus, 48);
    assert_int_equal(limits->node_memory_mib, 9000);
    assert_int_equal(limits->max_time_seconds, 0);
    assert_true(limits->default_memory_mib == 9000 &&
                limits->default_memory_unit == MEMORY_UNIT__PER_NODE);
    assert_true(limits->whole_nodes);
}

TEST(what_can_refuse_or_change_a_request_is_read)
{
    const SiteLimits *limits = limits_for("n07", "wide");

    assert_true(limits->min_nodes == 2 && limits->max_mib_per_cpu == 200 &&
                limits->node_cpus == 20);
    assert_true(limits->whole_nodes && limits->gives_grace_time && limits->limits_more);
    assert_int_equal(limits->node_memory_mib, 1000);
    assert_int_equal(limits_for("spec1", "main")->node_cpus, 60);
    assert_int_equal(limits_for("cores1", "main")->threads_per_cpu, 2);
    assert_int_equal(limits_for("n07", "made-by-scontrol")->min_nodes, 0);
}

TEST(what_the_file_does_not_name_is_unknown)
{
    const SiteLimits *limits = limits_for("cloud3", NULL);

    assert_false(limits->has_node_cpus || limits->has_node_memory_mib ||
                 limits->max_time_seconds > 0);
    assert_null(site_limits_read(&scratch, "none.conf", "n01", "main"));
}

static void count_pair(void *count, const struct conf_pair *pair)
{
    (void)pair;
    ++*(int *)count;
}

TEST(files_that_include_each_other_are_read_once)
{
    int count = 0;

    write_file("slurm.conf", "A=1\nInclude slurm.conf\nInclude other.conf\n");
    write_file("other.conf", "B=1\nInclude ./slurm.conf\nInclude other.conf\n");
    assert_int_equal(slurm_conf_read("slurm.conf", count_pair, &count), 0);
    assert_int_equal(count, 2);
}

RUN_TESTS(CASE(defaults_hold_for_the_lines_after_them),
          CASE(a_lines_own_values_count_before_the_defaults),
          CASE(what_can_refuse_or_change_a_request_is_read),
          CASE(what_the_file_does_not_name_is_unknown),
          CASE(files_that_include_each_other_are_read_once))
