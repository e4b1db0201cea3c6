AC_PREREQ([2.69])
AC_INIT([gpu-nhc], [0.1.0])
AC_CONFIG_SRCDIR([nhc/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Werror])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_LN_S
AC_PROG_AWK
AC_REQUIRE_AUX_FILE([tap-driver.sh])

dnl TRY_FLAGS(VARIABLE, FLAGS): append each flag that the toolchain accepts.
AC_DEFUN([TRY_FLAGS], [
  for flag in $2; do
    AC_MSG_CHECKING([whether $CC accepts $flag])
    saved_CFLAGS=$CFLAGS
    CFLAGS="$CFLAGS -Werror $$1 $flag"
    AC_LINK_IFELSE([AC_LANG_SOURCE([[#include <string.h>
                                     int main(void) { return 0; }]])],
      [$1="$$1 $flag"; AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])])
    CFLAGS=$saved_CFLAGS
  done
  AC_SUBST([$1])])

TRY_FLAGS([WARNING_FLAGS], [-Wall -Wextra -Wformat=2 -Wshadow -Wconversion -Wstrict-prototypes \
  -Wmissing-prototypes -Wwrite-strings -Wundef -Wvla -Wno-missing-field-initializers])
TRY_FLAGS([HARDENING_FLAGS], [-D_FORTIFY_SOURCE=2 -fstack-protector-strong \
  -fstack-clash-protection -fcf-protection])
TRY_FLAGS([LINKER_FLAGS], [-Wl,-z,relro -Wl,-z,noexecstack -Wl,--as-needed])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WARNING_FLAGS="$WARNING_FLAGS -Werror"])

AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers], [build the programs with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
  [SANITIZER_FLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AC_SUBST([SANITIZER_FLAGS])

PKG_CHECK_MODULES([CORE], [jansson >= 2.11 libpcre2-8 >= 10.30 hwloc >= 2.0])
PKG_CHECK_MODULES([CLI], [smartcols >= 2.29 expat zlib])
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([fma], [m])
AC_SEARCH_LIBS([pthread_create], [pthread])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_ARG_WITH([slurm],
  [AS_HELP_STRING([--with-slurm=PREFIX],
    [the Slurm to build the plugin for; --without-slurm builds no plugin])],
  [], [with_slurm=yes])
SLURM_CONF_DIR=/etc/slurm
AS_CASE([$with_slurm],
  [yes|no], [],
  [SLURM_CPPFLAGS="-isystem $with_slurm/include"
   SLURM_BIN_DIR=$with_slurm/bin
   SLURM_CONF_DIR=$with_slurm/etc
   AS_IF([test "$with_slurm" = /usr], [SLURM_CPPFLAGS= SLURM_CONF_DIR=/etc/slurm],
     [test ! -f "$with_slurm/include/slurm/spank.h"],
     [AC_MSG_ERROR([$with_slurm/include/slurm/spank.h does not exist])])])
AS_IF([test "$with_slurm" != no], [
  saved_CPPFLAGS=$CPPFLAGS
  CPPFLAGS="$CPPFLAGS $SLURM_CPPFLAGS"
  AC_CHECK_HEADER([slurm/spank.h], [], [AC_MSG_ERROR(
    [slurm/spank.h was not found: install Slurm's headers, or give --with-slurm=PREFIX or --without-slurm])])
  CPPFLAGS=$saved_CPPFLAGS])
AM_CONDITIONAL([HAVE_SLURM], [test "$with_slurm" != no])
AC_SUBST([SLURM_PREFIX], [$with_slurm])
AC_SUBST([SLURM_CPPFLAGS])
AC_SUBST([SLURM_BIN_DIR])
AC_SUBST([SLURM_CONF_DIR])

AC_ARG_WITH([spankdir],
  [AS_HELP_STRING([--with-spankdir=DIR], [where to install the plugin @<:@LIBDIR/slurm@:>@])],
  [spankdir=$withval], [spankdir='${libdir}/slurm'])
AC_SUBST([spankdir])

AC_ARG_WITH([systemdunitdir],
  [AS_HELP_STRING([--with-systemdunitdir=DIR],
    [where to install the timer @<:@PREFIX/lib/systemd/system@:>@])],
  [systemdunitdir=$withval], [systemdunitdir='${prefix}/lib/systemd/system'])
AC_SUBST([systemdunitdir])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
