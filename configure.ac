AC_PREREQ([2.69])
AC_INIT([jobeff], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_RANLIB
AC_SUBST([ARFLAGS], [cr])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

PKG_CHECK_MODULES([PROTOBUF], [libprotobuf-c >= 1.3])
PKG_CHECK_MODULES([YAML], [yaml-0.1])
AC_ARG_WITH([munge], [AS_HELP_STRING([--without-munge], [for a cluster with AuthType=auth/slurm])])
AS_IF([test "$with_munge" != no], [PKG_CHECK_MODULES([MUNGE], [munge],
  [AC_DEFINE([HAVE_MUNGE], [1], [Whether auth/munge can be used])],
  [AC_MSG_ERROR([MUNGE is missing; install libmunge-dev or munge-devel, or with auth/slurm use --without-munge])])])
PKG_CHECK_MODULES([SODIUM], [libsodium >= 1.0.16])
PKG_CHECK_MODULES([SQLITE], [sqlite3 >= 3.26])
PKG_CHECK_MODULES([ZSTD], [libzstd >= 1.4])
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.11])
PKG_CHECK_MODULES([SMARTCOLS], [smartcols >= 2.32])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])
AC_CHECK_PROGS([PROTOC_C], [protoc-c])
AS_IF([test -z "$PROTOC_C"],
      [AC_MSG_ERROR([protoc-c is missing; install protobuf-c-compiler])])

JOBEFF_PAGE_LIBRARIES
JOBEFF_SLURM

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

JOBEFF_SLURM_SUMMARY
