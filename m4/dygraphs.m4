dnl Finds dygraphs, which draws the charts of --html and is built into jobeff-query with its licence.

AC_DEFUN([JOBEFF_DYGRAPHS], [
AC_ARG_WITH([dygraphs],
  [AS_HELP_STRING([--with-dygraphs=DIR], [npm's package of dygraphs (default: the tarball's, or Debian's)])],
  [], [with_dygraphs=$srcdir/third-party/dygraphs
       test -d "$with_dygraphs" || with_dygraphs=])
AC_MSG_CHECKING([for dygraphs])
AS_IF([test -n "$with_dygraphs"],
  [DYGRAPHS_JS=$with_dygraphs/dist/dygraph.min.js DYGRAPHS_LICENCE=$with_dygraphs/LICENSE.txt],
  [DYGRAPHS_JS=/usr/share/javascript/dygraphs/dygraph.min.js
   DYGRAPHS_LICENCE=/usr/share/doc/libjs-dygraphs/copyright])
for file in "$DYGRAPHS_JS" "$DYGRAPHS_LICENCE"; do
  test -f "$file" ||
    AC_MSG_ERROR([$file is missing; install libjs-dygraphs, or run "npm install dygraphs" and use --with-dygraphs=node_modules/dygraphs])
done
AC_MSG_RESULT([$DYGRAPHS_JS])
AC_SUBST([DYGRAPHS_JS])
AC_SUBST([DYGRAPHS_LICENCE])
])
