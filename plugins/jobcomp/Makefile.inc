# Included by the top Makefile.am.

slurmplugin_PROGRAMS += jobcomp_jobeff.so
pkglibexec_PROGRAMS += jobeff-collector jobeff-unpacker

jobcomp_jobeff_so_SOURCES = \
	plugins/jobcomp/chain.c plugins/jobcomp/chain.h \
	plugins/jobcomp/hooks.c \
	plugins/jobcomp/release.c plugins/jobcomp/release.h \
	plugins/jobcomp/slurm_calls.h \
	plugins/jobcomp/snapshot.c plugins/jobcomp/snapshot.h
jobcomp_jobeff_so_LDADD = $(up_to_wire) $(system_libs)
jobcomp_jobeff_so_LDFLAGS = $(plugin_ldflags)

jobeff_collector_SOURCES = \
	plugins/jobcomp/collector/collector.h \
	plugins/jobcomp/collector/inbox.c \
	plugins/jobcomp/collector/listener.c \
	plugins/jobcomp/collector/main.c \
	plugins/jobcomp/collector/query_slots.c \
	plugins/jobcomp/collector/request.c \
	plugins/jobcomp/collector/service.c \
	plugins/jobcomp/collector/writer.c
jobeff_collector_LDADD = $(up_to_store) $(system_libs)

jobeff_unpacker_SOURCES = \
	plugins/jobcomp/unpacker/allocation.c \
	plugins/jobcomp/unpacker/library.c \
	plugins/jobcomp/unpacker/main.c \
	plugins/jobcomp/unpacker/memory_copy.c \
	plugins/jobcomp/unpacker/record.c \
	plugins/jobcomp/unpacker/source_check.c \
	plugins/jobcomp/unpacker/unpacker.h
# Slurm's private headers want a config.h; ours will do.
jobeff_unpacker_CPPFLAGS = $(AM_CPPFLAGS) $(SLURM_SOURCE_CPPFLAGS)
jobeff_unpacker_LDADD = $(up_to_wire) $(system_libs)
