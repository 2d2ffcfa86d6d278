dnl Finds the libraries of --html, which are built into jobeff-query with their licences.

dnl JOBEFF_PAGE_LIBRARY(NAME, NPM_PACKAGE, ITS_SCRIPT, ITS_LICENCE, DEBIAN_PACKAGE, DEBIAN_SCRIPT)
dnl sets NAME_JS and NAME_LICENCE, in capitals.
AC_DEFUN([JOBEFF_PAGE_LIBRARY], [
AC_ARG_WITH([$1],
  [AS_HELP_STRING([--with-$1=DIR], [npm's package $2 (default: the tarball's, or Debian's)])],
  [], [with_$1=$srcdir/third-party/$1
       test -d "$with_$1" || with_$1=])
AC_MSG_CHECKING([for $1])
AS_IF([test -n "$with_$1"],
  [script=$with_$1/$3 licence=$with_$1/$4],
  [script=/usr/share/javascript/$6 licence=/usr/share/doc/$5/copyright])
for file in "$script" "$licence"; do
  test -f "$file" ||
    AC_MSG_ERROR([$file is missing; install $5, or run "npm install $2" and give its folder to --with-$1])
done
AC_MSG_RESULT([$script])
AC_SUBST(m4_toupper([$1])[_JS], [$script])
AC_SUBST(m4_toupper([$1])[_LICENCE], [$licence])
])

AC_DEFUN([JOBEFF_PAGE_LIBRARIES], [
JOBEFF_PAGE_LIBRARY([dygraphs], [dygraphs], [dist/dygraph.min.js], [LICENSE.txt],
  [libjs-dygraphs], [dygraphs/dygraph.min.js])
JOBEFF_PAGE_LIBRARY([jquery], [jquery@3], [dist/jquery.min.js], [LICENSE.txt],
  [libjs-jquery], [jquery/jquery.min.js])
JOBEFF_PAGE_LIBRARY([datatables], [datatables.net@1], [js/jquery.dataTables.min.js], [License.txt],
  [libjs-jquery-datatables], [jquery-datatables/jquery.dataTables.min.js])
])
