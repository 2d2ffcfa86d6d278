# Included by the top Makefile.am.

libstore_a_SOURCES = \
	common/store/add.c \
	common/store/answer.c \
	common/store/deliver.c \
	common/store/facts.c \
	common/store/figures.c \
	common/store/filter.c \
	common/store/health.c \
	common/store/open.c \
	common/store/rebuild.c \
	common/store/schema.c \
	common/store/select.c \
	common/store/sql.c common/store/sql.h \
	common/store/store.h \
	common/store/tables.c \
	common/store/tidy.c
