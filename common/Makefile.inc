# Included by the top Makefile.am.

libutil_a_SOURCES = \
	common/util/accounts.c common/util/accounts.h \
	common/util/arena.c common/util/arena.h \
	common/util/base.h \
	common/util/buffer.c common/util/buffer.h \
	common/util/clock.c common/util/clock.h \
	common/util/cpu_list.c common/util/cpu_list.h \
	common/util/disk.c common/util/disk.h \
	common/util/failure.c common/util/failure.h \
	common/util/launcher.c common/util/launcher.h \
	common/util/local_socket.c common/util/local_socket.h \
	common/util/log.c common/util/log.h \
	common/util/node_list.c common/util/node_list.h \
	common/util/parse.c common/util/parse.h \
	common/util/path.c common/util/path.h \
	common/util/random.c common/util/random.h \
	common/util/supervisor.c common/util/supervisor.h \
	common/util/thread.c common/util/thread.h \
	common/util/timed_call.c common/util/timed_call.h \
	common/util/utf8.c common/util/utf8.h

libconfig_a_SOURCES = \
	common/config/agent_socket.c common/config/agent_socket.h \
	common/config/also_jobcomp.c common/config/also_jobcomp.h \
	common/config/environment.c common/config/environment.h \
	common/config/habits.c common/config/habits.h \
	common/config/job_settings.c common/config/job_settings.h \
	common/config/plugstack.c common/config/plugstack.h \
	common/config/rule_limits.c common/config/rule_limits.h \
	common/config/settings.c common/config/settings.h \
	common/config/settings_file.c \
	common/config/site.c common/config/site.h \
	common/config/slurm_conf.c common/config/slurm_conf.h \
	common/config/slurm_options.c common/config/slurm_options.h \
	common/config/slurm_series.h \
	common/config/typed_options.c common/config/typed_options.h

libmetrics_a_SOURCES = \
	common/metrics/cells.c common/metrics/cells.h \
	common/metrics/code_kinds.h \
	common/metrics/metrics.c common/metrics/metrics.h \
	common/metrics/step_ids.c common/metrics/step_ids.h

libwire_a_SOURCES = \
	common/wire/buckets.c common/wire/buckets.h \
	common/wire/channel.c common/wire/channel.h \
	common/wire/cipher.c common/wire/cipher.h \
	common/wire/client.c common/wire/client.h \
	common/wire/frame.c common/wire/frame.h \
	common/wire/habits.c common/wire/habits.h \
	common/wire/munge.c common/wire/munge.h \
	common/wire/pace.h \
	common/wire/sack.c common/wire/sack.h \
	common/wire/spool.c common/wire/spool.h \
	common/wire/spool_reader.c common/wire/spool_reader.h \
	common/wire/unpacking.c common/wire/unpacking.h \
	common/wire/validate.c common/wire/validate.h \
	common/wire/values.c common/wire/values.h
nodist_libwire_a_SOURCES = $(BUILT_SOURCES)

BUILT_SOURCES = common/wire/messages.pb-c.c common/wire/messages.pb-c.h
CLEANFILES += $(BUILT_SOURCES)
EXTRA_DIST += common/wire/messages.proto

common/wire/messages.pb-c.c: common/wire/messages.proto
	$(AM_V_GEN)$(PROTOC_C) --proto_path=$(srcdir) --c_out=. $(srcdir)/common/wire/messages.proto
common/wire/messages.pb-c.h: common/wire/messages.pb-c.c

libsummary_a_SOURCES = \
	common/analysis/summary/catch_up.c \
	common/analysis/summary/cpu_taken.c \
	common/analysis/summary/details.c common/analysis/summary/details.h \
	common/analysis/summary/environment.c \
	common/analysis/summary/extra_cpus.c common/analysis/summary/extra_cpus.h \
	common/analysis/summary/failed_step.c common/analysis/summary/failed_step.h \
	common/analysis/summary/fields.c common/analysis/summary/fields.h \
	common/analysis/summary/format.c common/analysis/summary/format.h \
	common/analysis/summary/gpus.c \
	common/analysis/summary/job_name.c common/analysis/summary/job_name.h \
	common/analysis/summary/job_request.c common/analysis/summary/job_request.h \
	common/analysis/summary/nodes.c \
	common/analysis/summary/numbers.h \
	common/analysis/summary/predicates.c \
	common/analysis/summary/programs.c common/analysis/summary/programs.h \
	common/analysis/summary/recent.c common/analysis/summary/recent.h \
	common/analysis/summary/runs.c common/analysis/summary/runs.h \
	common/analysis/summary/site_limits.c common/analysis/summary/site_limits.h \
	common/analysis/summary/summary.c common/analysis/summary/summary.h \
	common/analysis/summary/timeline.c common/analysis/summary/timeline.h

libadvice_a_SOURCES = \
	common/analysis/advice/advice.c common/analysis/advice/advice.h \
	common/analysis/advice/changes.c common/analysis/advice/changes.h \
	common/analysis/advice/evidence.c common/analysis/advice/evidence.h \
	common/analysis/advice/failures.c common/analysis/advice/failures.h \
	common/analysis/advice/followers.c common/analysis/advice/followers.h \
	common/analysis/advice/group.c common/analysis/advice/group.h \
	common/analysis/advice/last_success.c common/analysis/advice/last_success.h \
	common/analysis/advice/memory_need.c common/analysis/advice/memory_need.h \
	common/analysis/advice/node_signs.c common/analysis/advice/node_signs.h \
	common/analysis/advice/rules.c common/analysis/advice/rules.h \
	common/analysis/advice/rules_cpu.c \
	common/analysis/advice/rules_gpu.c \
	common/analysis/advice/rules_memory.c \
	common/analysis/advice/rules_programs.c \
	common/analysis/advice/rules_time.c \
	common/analysis/advice/rules_waiting.c \
	common/analysis/advice/scaling.c common/analysis/advice/scaling.h \
	common/analysis/advice/size.c common/analysis/advice/size.h \
	common/analysis/advice/size_cores.c \
	common/analysis/advice/size_memory.c \
	common/analysis/advice/threads.c common/analysis/advice/threads.h

libtext_a_SOURCES = \
	common/analysis/text/block.c common/analysis/text/block.h \
	common/analysis/text/caveats.c common/analysis/text/caveats.h \
	common/analysis/text/ending.c common/analysis/text/ending.h \
	common/analysis/text/gauges.c common/analysis/text/gauges.h \
	common/analysis/text/notes.c common/analysis/text/notes.h \
	common/analysis/text/signals.c common/analysis/text/signals.h \
	common/analysis/text/text.c common/analysis/text/text.h \
	common/analysis/text/waiting.c common/analysis/text/waiting.h
