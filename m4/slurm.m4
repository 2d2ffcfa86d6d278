dnl Finds the installed Slurm, where its plugins go, and its source if there is one.

AC_DEFUN([JOBEFF_SLURM_INSTALLATION], [
AC_ARG_WITH([slurm],
  [AS_HELP_STRING([--with-slurm=PREFIX], [where Slurm is installed (default: that of sbatch)])],
  [slurm_prefix=$withval],
  [AC_PATH_PROG([SBATCH], [sbatch], [/usr/bin/sbatch])
   slurm_prefix=`readlink -m "$SBATCH" | sed 's|/bin/sbatch$||'`])

AC_MSG_CHECKING([for Slurm's release])
slurm_version_h=$slurm_prefix/include/slurm/slurm_version.h
slurm_number=`sed -n 's/^#define SLURM_VERSION_NUMBER *//p' "$slurm_version_h" 2>/dev/null`
AS_IF([test -z "$slurm_number"],
  [AC_MSG_ERROR([$slurm_version_h is missing; install libslurm-dev or slurm-devel, or use --with-slurm=PREFIX])])
slurm_release=`printf '%d.%02d.%d' $((slurm_number >> 16)) $((slurm_number >> 8 & 255)) $((slurm_number & 255))`
AC_MSG_RESULT([$slurm_release])
AS_IF([test $((slurm_number)) -lt $((0x160500))], [AC_MSG_ERROR([jobeff needs Slurm 22.05 or later])])
AS_IF([test "$slurm_prefix" != /usr], [SLURM_CPPFLAGS="-isystem $slurm_prefix/include"])
AC_SUBST([SLURM_CPPFLAGS])
AC_SUBST([slurm_series], [${slurm_release%.*}])
AC_DEFINE_UNQUOTED([SLURM_PREFIX], ["$slurm_prefix"], [Where Slurm is installed])
AC_DEFINE_UNQUOTED([SLURM_RELEASE], ["$slurm_release"], [The release of Slurm that this is built for])

AC_ARG_WITH([slurm-confdir],
  [AS_HELP_STRING([--with-slurm-confdir=DIR], [the folder of slurm.conf (default: found)])],
  [slurmconfdir=$withval],
  [slurmconfdir=/etc/slurm
   AS_IF([test -f "$slurm_prefix/etc/slurm.conf"], [slurmconfdir=$slurm_prefix/etc])
   AS_IF([test -n "$SLURM_CONF"], [slurmconfdir=`dirname "$SLURM_CONF"`])])
AC_SUBST([slurmconfdir])
])

dnl JOBEFF_SLURM_CONF(KEY): a command that prints the key's value in slurm.conf.
AC_DEFUN([JOBEFF_SLURM_CONF],
  [sed -n 's/^@<:@ 	@:>@*$1=\(@<:@^ 	:@%:@@:>@*\).*/\1/Ip' "$slurmconfdir/slurm.conf" 2>/dev/null | tail -n 1])

AC_DEFUN([JOBEFF_SLURM_PLUGINDIR], [
AC_MSG_CHECKING([for Slurm's plugin folder])
AC_ARG_WITH([slurm-plugindir],
  [AS_HELP_STRING([--with-slurm-plugindir=DIR], [Slurm's PluginDir (default: found)])],
  [slurmplugindir=$withval],
  [slurmplugindir=`JOBEFF_SLURM_CONF([PluginDir]) | cut -d: -f1`
   for dir in "$slurm_prefix"/lib*/slurm "$slurm_prefix"/lib/*/slurm-wlm; do
     AS_IF([test -z "$slurmplugindir" && test -f "$dir/select_cons_tres.so"], [slurmplugindir=$dir])
   done])
AC_MSG_RESULT([${slurmplugindir:-not found}])
AS_IF([test -z "$slurmplugindir"], [slurmplugindir='${libdir}/slurm'; slurmplugindir_guessed=yes])
AC_SUBST([slurmplugindir])
])

AC_DEFUN([JOBEFF_SLURM_SOURCE], [
AC_ARG_WITH([slurm-source],
  [AS_HELP_STRING([--with-slurm-source=DIR], [unpacked source of the installed Slurm, needed only for a series after 26.05])],
  [], [with_slurm_source=no])
slurm_last_checked=0x1a0500
AC_DEFINE_UNQUOTED([SLURM_LAST_CHECKED], [$slurm_last_checked], [The last series whose private calls are known])
AS_IF([test -n "$with_slurm_source" && test "$with_slurm_source" != no], [
  AC_MSG_CHECKING([the series of Slurm's source])
  AS_IF([test ! -f "$with_slurm_source/META" || test ! -f "$with_slurm_source/src/slurmctld/slurmctld.h"],
    [AC_MSG_ERROR([$with_slurm_source is not the top folder of Slurm's source])])
  source_series=`awk '/^ *(Major|Minor):/ { printf "%s%s", dot, $NF; dot = "." }' "$with_slurm_source/META"`
  AC_MSG_RESULT([$source_series])
  AS_IF([test "$source_series" != "$slurm_series"],
    [AC_MSG_ERROR([$with_slurm_source is Slurm $source_series, but $slurm_series is installed. Name its source, or none.])])
  SLURM_SOURCE=`cd "$with_slurm_source" && pwd`
  SLURM_SOURCE_CPPFLAGS="-DHAVE_SLURM_SOURCE=1 -idirafter $SLURM_SOURCE"],
  [test $((slurm_number >> 8)) -gt $((slurm_last_checked >> 8))],
  [AC_MSG_ERROR([Slurm $slurm_series is newer than this jobeff. Take a later jobeff, or give --with-slurm-source=DIR, so that its calls into slurmctld can be checked.])])
AC_SUBST([SLURM_SOURCE])
AC_SUBST([SLURM_SOURCE_CPPFLAGS])
])

AC_DEFUN([JOBEFF_SLURM], [
JOBEFF_SLURM_INSTALLATION
JOBEFF_SLURM_PLUGINDIR
JOBEFF_SLURM_SOURCE
SLURM_USER=`JOBEFF_SLURM_CONF([SlurmUser])`
AC_SUBST([SLURM_USER], [${SLURM_USER:-slurm}])
])

AC_DEFUN([JOBEFF_SLURM_SUMMARY], [
AS_IF([test -n "$slurmplugindir_guessed"],
  [AC_MSG_WARN([Slurm's plugins are not under $slurm_prefix. Before installing, set --with-slurm-plugindir=DIR.])])
])
