# Included by the top Makefile.am.

if HAVE_CMOCKA
check_PROGRAMS = \
	tests/unit/advice_test \
	tests/unit/advice_cores_test \
	tests/unit/advice_gpu_test \
	tests/unit/advice_group_test \
	tests/unit/advice_memory_test \
	tests/unit/advice_node_test \
	tests/unit/advice_time_test \
	tests/unit/agent_caches_test \
	tests/unit/cgroup_test \
	tests/unit/details_test \
	tests/unit/failure_test \
	tests/unit/fix_test \
	tests/unit/formats_test \
	tests/unit/gpu_amd_test \
	tests/unit/gpu_choice_test \
	tests/unit/gpu_figures_test \
	tests/unit/gpu_ring_test \
	tests/unit/habits_test \
	tests/unit/journal_files_test \
	tests/unit/journal_test \
	tests/unit/ledger_file_test \
	tests/unit/ledger_test \
	tests/unit/memory_test \
	tests/unit/namesakes_test \
	tests/unit/memory_kinds_test \
	tests/unit/node_list_test \
	tests/unit/site_limits_test \
	tests/unit/old_copy_test \
	tests/unit/output_test \
	tests/unit/plans_test \
	tests/unit/proc_test \
	tests/unit/programs_test \
	tests/unit/property_test \
	tests/unit/recent_test \
	tests/unit/request_test \
	tests/unit/runs_test \
	tests/unit/scan_pace_test \
	tests/unit/settings_test \
	tests/unit/sick_nodes_test \
	tests/unit/validate_test \
	tests/unit/spare_test \
	tests/unit/spool_test \
	tests/unit/store_test \
	tests/unit/summary_test \
	tests/unit/text_test \
	tests/unit/tracker_test \
	tests/unit/upgrade_test \
	tests/unit/options_test \
	tests/unit/page_test \
	tests/unit/reader_memory_test \
	tests/unit/reader_output_test \
	tests/unit/view_agreement_test \
	tests/unit/view_job_test \
	tests/unit/view_keys_test \
	tests/unit/view_list_test \
	tests/unit/view_rollup_test \
	tests/unit/view_sacct_test \
	tests/unit/view_sizes_test \
	tests/unit/view_totals_test \
	tests/unit/view_where_test \
	tests/unit/words_test

check_LIBRARIES = tests/unit/libsupport.a
TESTS = $(check_PROGRAMS)
else
check-local:
	@echo 'The unit tests need cmocka: install it, and run configure again.' >&2; false
endif

tests_unit_libsupport_a_SOURCES = tests/unit/support.c tests/unit/support.h \
	tests/unit/random_job.c tests/unit/random_job.h tests/unit/scene.c tests/unit/scene.h \
	tests/unit/old_store.c tests/unit/old_store.h tests/unit/store_files.c tests/unit/store_files.h \
	tests/unit/journaled.c tests/unit/journaled.h \
	tests/unit/gist.c tests/unit/gist.h tests/unit/reader.c tests/unit/reader.h
tests_unit_formats_test_CPPFLAGS = $(AM_CPPFLAGS) -DSOURCE_DIR='"$(abs_srcdir)"'
tests_unit_upgrade_test_CPPFLAGS = $(tests_unit_formats_test_CPPFLAGS)
tests_unit_ledger_file_test_CPPFLAGS = $(tests_unit_formats_test_CPPFLAGS)
tests_unit_output_test_SOURCES = tests/unit/output_test.c plugins/spank/summary/append.c
all_libs = libagent.a libgpus.a libprograms.a libsources.a libledger.a $(up_to_query) $(system_libs)
LDADD = tests/unit/libsupport.a $(all_libs) $(CMOCKA_LIBS)

EXTRA_DIST += tests/unit/notify_test.py demo tests/run tests/cluster/cluster tests/cluster/compile tests/cluster/guest \
	tests/cluster/common.sh tests/cluster/image.sh $(srcdir)/tests/cluster/*.bash \
	tests/cluster/memory-trials tests/cluster/sanitizer_options.c tests/cluster/uneven.c tests/fuzz/run tests/formats tests/nvml_check.c \
	$(srcdir)/tests/cluster/*.bats

# What the test cluster needs beside jobeff itself.
test-tools: $(EXTRA_PROGRAMS)
.PHONY: test-tools
CLEANFILES += $(EXTRA_PROGRAMS)

EXTRA_PROGRAMS = tests/cluster/work tests/cluster/probe
tests_cluster_probe_LDADD = $(all_libs)
tests_cluster_work_LDADD =

# These stand in for the makers' libraries, and so for the GPUs that the test cluster lacks.
EXTRA_PROGRAMS += tests/cluster/fake_nvml.so tests/cluster/fake_runtimes.so
tests_cluster_fake_nvml_so_SOURCES = tests/cluster/fake_nvml.c tests/cluster/fake_gpus.h
tests_cluster_fake_nvml_so_LDFLAGS = $(plugin_ldflags)
tests_cluster_fake_nvml_so_LDADD = -ldl
tests_cluster_fake_runtimes_so_SOURCES = tests/cluster/fake_runtimes.c
tests_cluster_fake_runtimes_so_LDFLAGS = $(plugin_ldflags)
tests_cluster_fake_runtimes_so_LDADD = -ldl

EXTRA_PROGRAMS += tests/cluster/skew_clock.so
tests_cluster_skew_clock_so_SOURCES = tests/cluster/skew_clock.c
tests_cluster_skew_clock_so_LDFLAGS = $(plugin_ldflags)
tests_cluster_skew_clock_so_LDADD = -ldl

# Only tests/fuzz/run makes a fuzzer of this.
if HAVE_CMOCKA
EXTRA_PROGRAMS += tests/fuzz/fuzz
endif
tests_fuzz_fuzz_SOURCES = tests/fuzz/files.c tests/fuzz/fuzz.h tests/fuzz/main.c \
	tests/fuzz/messages.c tests/fuzz/texts.c
tests_fuzz_fuzz_LDFLAGS = $(AM_LDFLAGS) $(FUZZER_LDFLAGS)
tests_fuzz_fuzz_LDADD = tests/unit/libsupport.a $(all_libs) $(CMOCKA_LIBS)

# The benchmarks' programs. The test of the page takes its large job from "fill".
EXTRA_PROGRAMS += tests/bench/fill
simulation = tests/bench/simulation.c tests/bench/simulation.h
tests_bench_fill_SOURCES = tests/bench/fill.c $(simulation)
tests_bench_fill_LDADD = $(all_libs)
EXTRA_PROGRAMS += tests/bench/load tests/bench/upgrade tests/bench/writes
tests_bench_load_SOURCES = tests/bench/load.c $(simulation)
tests_bench_load_LDADD = $(all_libs)
tests_bench_writes_SOURCES = tests/bench/writes.c $(simulation)
tests_bench_writes_LDADD = $(all_libs)
tests_bench_upgrade_LDADD = $(all_libs)

EXTRA_PROGRAMS += tests/bench/jobcomp_stopwatch.so
tests_bench_jobcomp_stopwatch_so_SOURCES = tests/bench/jobcomp_stopwatch.c tests/bench/stopwatch.h
tests_bench_jobcomp_stopwatch_so_LDFLAGS = $(plugin_ldflags)
tests_bench_jobcomp_stopwatch_so_LDADD = -ldl

EXTRA_DIST += tests/bench/run tests/bench/lockstep.c $(srcdir)/tests/bench/*.py tests/cluster/pages tests/cluster/package

bench:
	$(srcdir)/tests/bench/run
.PHONY: bench
