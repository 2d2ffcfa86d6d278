# Included by the top Makefile.am.

libledger_a_SOURCES = \
	plugins/spank/ledger/devices.c \
	plugins/spank/ledger/layout.c \
	plugins/spank/ledger/ledger.c plugins/spank/ledger/ledger.h \
	plugins/spank/ledger/memory_peak.c plugins/spank/ledger/memory_peak.h \
	plugins/spank/ledger/processes.c \
	plugins/spank/ledger/profile.c \
	plugins/spank/ledger/report.c \
	plugins/spank/ledger/series.c plugins/spank/ledger/series.h \
	plugins/spank/ledger/steps.c

libsources_a_SOURCES = \
	plugins/spank/ledger/file.c plugins/spank/ledger/file.h \
	plugins/spank/sources/cgroup.c plugins/spank/sources/cgroup.h \
	plugins/spank/sources/cgroup_find.c plugins/spank/sources/cgroup_find.h \
	plugins/spank/sources/gpu_driver.h \
	plugins/spank/sources/gpu_nvml.c plugins/spank/sources/gpu_nvml.h \
	plugins/spank/sources/kept_files.c plugins/spank/sources/kept_files.h \
	plugins/spank/sources/kernel_file.c plugins/spank/sources/kernel_file.h \
	plugins/spank/sources/members.c plugins/spank/sources/members.h \
	plugins/spank/sources/node_stats.c plugins/spank/sources/node_stats.h \
	plugins/spank/sources/processes.c plugins/spank/sources/processes.h \
	plugins/spank/sources/step_io.c plugins/spank/sources/step_io.h

libagent_a_SOURCES = \
	plugins/spank/agent/site_limits.c plugins/spank/agent/site_limits.h \
	plugins/spank/launch.c plugins/spank/launch.h \
	plugins/spank/output.c plugins/spank/output.h

slurmplugin_PROGRAMS += spank_jobeff.so
spank_jobeff_so_SOURCES = \
	plugins/spank/agent/environment_record.c plugins/spank/agent/environment_record.h \
	plugins/spank/agent/gpu_meter.c plugins/spank/agent/gpu_meter.h \
	plugins/spank/agent/sampling_policy.c plugins/spank/agent/sampling_policy.h \
	plugins/spank/agent/sender.c plugins/spank/agent/sender.h \
	plugins/spank/epilog.c plugins/spank/epilog.h \
	plugins/spank/hooks.c \
	plugins/spank/log.c plugins/spank/log.h \
	plugins/spank/meter.c plugins/spank/meter.h \
	plugins/spank/meter_open.c \
	plugins/spank/options.c plugins/spank/options.h \
	plugins/spank/reporter.c plugins/spank/reporter.h \
	plugins/spank/sampler.c plugins/spank/sampler.h \
	plugins/spank/step.c plugins/spank/step.h
spank_jobeff_so_LDADD = libagent.a libsources.a libledger.a $(up_to_text) $(system_libs)
spank_jobeff_so_LDFLAGS = $(plugin_ldflags)
