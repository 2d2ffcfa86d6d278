# Included by the top Makefile.am.

libstore_a_SOURCES = \
	common/store/add.c common/store/add.h \
	common/store/answer.c \
	common/store/deliver.c \
	common/store/filter.c common/store/filter.h \
	common/store/functions.c common/store/functions.h \
	common/store/health.c \
	common/store/messages.c common/store/messages.h \
	common/store/open.c common/store/open.h \
	common/store/rebuild.c common/store/rebuild.h \
	common/store/rows.c common/store/rows.h \
	common/store/schema.c common/store/schema.h \
	common/store/select.c common/store/select.h \
	common/store/sql.c common/store/sql.h \
	common/store/store.h \
	common/store/tables.c common/store/tables.h \
	common/store/tidy.c
