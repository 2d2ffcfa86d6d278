# Included by the top Makefile.am.

libledger_a_SOURCES = \
	plugins/spank/ledger/activity.c plugins/spank/ledger/activity.h \
	plugins/spank/ledger/cores.c \
	plugins/spank/ledger/file.c plugins/spank/ledger/file.h \
	plugins/spank/ledger/folder.c plugins/spank/ledger/folder.h \
	plugins/spank/ledger/gpus.c \
	plugins/spank/ledger/layout.c \
	plugins/spank/ledger/ledger.c plugins/spank/ledger/ledger.h \
	plugins/spank/ledger/memory_peak.c plugins/spank/ledger/memory_peak.h \
	plugins/spank/ledger/processes.c \
	plugins/spank/ledger/programs.c plugins/spank/ledger/programs.h \
	plugins/spank/ledger/series.c plugins/spank/ledger/series.h \
	plugins/spank/ledger/steps.c

libsources_a_SOURCES = \
	plugins/spank/sources/cgroup.c plugins/spank/sources/cgroup.h \
	plugins/spank/sources/cgroup_find.c plugins/spank/sources/cgroup_find.h \
	plugins/spank/sources/inspector.c plugins/spank/sources/inspector.h \
	plugins/spank/sources/kept_files.c plugins/spank/sources/kept_files.h \
	plugins/spank/sources/kernel_file.c plugins/spank/sources/kernel_file.h \
	plugins/spank/sources/members.c plugins/spank/sources/members.h \
	plugins/spank/sources/node_stats.c plugins/spank/sources/node_stats.h \
	plugins/spank/sources/oom_log.c plugins/spank/sources/oom_log.h \
	plugins/spank/sources/process_memory.c plugins/spank/sources/process_memory.h \
	plugins/spank/sources/processes.c plugins/spank/sources/processes.h \
	plugins/spank/sources/scan_pace.c plugins/spank/sources/scan_pace.h \
	plugins/spank/sources/script.c plugins/spank/sources/script.h \
	plugins/spank/sources/process_stat.c plugins/spank/sources/process_stat.h \
	plugins/spank/sources/step_cpu.c plugins/spank/sources/step_cpu.h \
	plugins/spank/sources/step_io.c plugins/spank/sources/step_io.h \
	plugins/spank/sources/tally.c plugins/spank/sources/tally.h

libprograms_a_SOURCES = \
	plugins/spank/programs/code_map.c plugins/spank/programs/code_map.h \
	plugins/spank/programs/events.c plugins/spank/programs/events.h \
	plugins/spank/programs/interpreters.c plugins/spank/programs/interpreters.h \
	plugins/spank/programs/libraries.c plugins/spank/programs/libraries.h \
	plugins/spank/programs/lookup.c plugins/spank/programs/lookup.h \
	plugins/spank/programs/tracker.c plugins/spank/programs/tracker.h

libgpus_a_SOURCES = \
	plugins/spank/gpus/amd.c \
	plugins/spank/gpus/driver.h \
	plugins/spank/gpus/makers.c \
	plugins/spank/gpus/meter.c plugins/spank/gpus/meter.h \
	plugins/spank/gpus/nvidia.c plugins/spank/gpus/nvidia.h \
	plugins/spank/gpus/nvidia_find.c \
	plugins/spank/gpus/nvidia_processes.c \
	plugins/spank/gpus/nvidia_ring.c \
	plugins/spank/gpus/nvml.h

# All but main, for the tests.
libagent_a_SOURCES = \
	plugins/spank/agent/callable.c plugins/spank/agent/callable.h \
	plugins/spank/agent/closed_job.c plugins/spank/agent/closed_job.h \
	plugins/spank/agent/ending.c \
	plugins/spank/agent/environment_record.c plugins/spank/agent/environment_record.h \
	plugins/spank/agent/freezer_watch.c plugins/spank/agent/freezer_watch.h \
	plugins/spank/agent/fresh_job.c plugins/spank/agent/fresh_job.h \
	plugins/spank/agent/gpu_choice.c plugins/spank/agent/gpu_choice.h \
	plugins/spank/agent/gpu_lookup.c plugins/spank/agent/gpu_lookup.h \
	plugins/spank/agent/gpu_watch.c plugins/spank/agent/gpu_watch.h \
	plugins/spank/agent/gres.c plugins/spank/agent/gres.h \
	plugins/spank/agent/join.c \
	plugins/spank/agent/launch.c plugins/spank/agent/launch.h \
	plugins/spank/agent/layout_3.c plugins/spank/agent/layout_3.h \
	plugins/spank/agent/ledger_copy.c plugins/spank/agent/ledger_copy.h \
	plugins/spank/agent/ledgers.c plugins/spank/agent/ledgers.h \
	plugins/spank/agent/node_settings.c plugins/spank/agent/node_settings.h \
	plugins/spank/agent/open_ledgers.c plugins/spank/agent/open_ledgers.h \
	plugins/spank/agent/outbox.c plugins/spank/agent/outbox.h \
	plugins/spank/agent/profile.c \
	plugins/spank/agent/program_watch.c plugins/spank/agent/program_watch.h \
	plugins/spank/agent/protocol.h \
	plugins/spank/agent/report.c plugins/spank/agent/report.h \
	plugins/spank/agent/report_programs.c \
	plugins/spank/agent/report_recent.c \
	plugins/spank/agent/sampling_policy.c plugins/spank/agent/sampling_policy.h \
	plugins/spank/agent/scanner.c plugins/spank/agent/scanner.h \
	plugins/spank/agent/sender.c plugins/spank/agent/sender.h \
	plugins/spank/agent/session.c plugins/spank/agent/session.h \
	plugins/spank/agent/settings_cache.c plugins/spank/agent/settings_cache.h \
	plugins/spank/agent/site_limits.c plugins/spank/agent/site_limits.h \
	plugins/spank/agent/step_info.c plugins/spank/agent/step_info.h \
	plugins/spank/agent/summary_place.c plugins/spank/agent/summary_place.h \
	plugins/spank/agent/user_socket.c plugins/spank/agent/user_socket.h

# It is given no library of messages, settings files or analysis, so it cannot come to use one.
slurmplugin_PROGRAMS += spank_jobeff.so
spank_jobeff_so_SOURCES = \
	plugins/spank/connection.c plugins/spank/connection.h \
	plugins/spank/hint.c plugins/spank/hint.h \
	plugins/spank/hooks.c \
	plugins/spank/meter.c plugins/spank/meter.h \
	plugins/spank/options.c plugins/spank/options.h \
	plugins/spank/sampler.c plugins/spank/sampler.h \
	plugins/spank/slurmd.c plugins/spank/slurmd.h \
	plugins/spank/step.c plugins/spank/step.h \
	plugins/spank/submission.c plugins/spank/submission.h
spank_jobeff_so_LDADD = libsources.a libledger.a libmetrics.a libconfig.a libutil.a -ldl -lm
# now: binding a symbol at a tick would take stack that the sampler has not reserved.
spank_jobeff_so_LDFLAGS = $(plugin_ldflags) -Wl,-z,now

pkglibexec_PROGRAMS += jobeff-agent jobeff-summary
jobeff_agent_SOURCES = plugins/spank/agent/main.c
jobeff_agent_LDADD = $(up_to_agent) $(system_libs)
jobeff_summary_SOURCES = \
	plugins/spank/summary/append.c plugins/spank/summary/append.h \
	plugins/spank/summary/idle_nodes.c plugins/spank/summary/idle_nodes.h \
	plugins/spank/summary/main.c
jobeff_summary_LDADD = $(up_to_text) $(system_libs)

bin_PROGRAMS += jobeff-gpu-check
jobeff_gpu_check_SOURCES = \
	plugins/spank/gpu_check/load.h \
	plugins/spank/gpu_check/load_cuda.c \
	plugins/spank/gpu_check/load_hip.c \
	plugins/spank/gpu_check/main.c \
	plugins/spank/gpu_check/tool.c plugins/spank/gpu_check/tool.h \
	plugins/spank/gpu_check/worker.c plugins/spank/gpu_check/worker.h
jobeff_gpu_check_LDADD = libgpus.a libsources.a libledger.a libmetrics.a libutil.a -ldl -lm
