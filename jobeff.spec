# rpmbuild -tb jobeff-VERSION.tar.gz [--with ohpc] [--without munge] [--define 'slurm_source DIR']
%bcond_with ohpc
%bcond_without munge
%global slurm_series %(sed -n 's/^.define SLURM_VERSION_NUMBER *0x\\(..\\)\\(..\\).*/0x\\1 0x\\2/p' /usr/include/slurm/slurm_version.h | xargs printf '%%d.%%02d')
# The package with Slurm's plugins, which every host has. SUSE's for later series, such as
# slurm_24_11-plugins, also provide the plain names.
%if %{with ohpc}
%global slurm_package slurm-ohpc
%else
%global slurm_package slurm%{?suse_version:-plugins}
%endif
%global _hardened_build 1

Name:           jobeff
Version:        0.1.0
# It must sort after those that named a patch release, such as 1.slurm24.11.5.
Release:        1.slurm%{slurm_series}.99%{?dist}
Summary:        Tells what Slurm jobs really used, and what to ask for next time
License:        GPL-2.0-or-later AND MIT
Source0:        jobeff-%{version}.tar.gz

BuildRequires:  gcc make slurm-devel%{?with_ohpc:-ohpc} /usr/bin/protoc-c
BuildRequires:  pkgconfig(jansson) pkgconfig(libprotobuf-c) pkgconfig(libsodium) pkgconfig(smartcols)
BuildRequires:  pkgconfig(libzstd)
BuildRequires:  pkgconfig(sqlite3) pkgconfig(yaml-0.1) %{?with_munge:pkgconfig(munge)}
Requires:       (%{slurm_package} >= %{slurm_series} with %{slurm_package} < %{slurm_series}.999)
Suggests:       python3-pyyaml
# Only the host that runs jobeff-notify needs Python.
%global __requires_exclude ^/usr/bin/python3$

%description
A SPANK plugin samples each job and appends a summary to its output. A jobcomp
plugin keeps the history, which jobeff-query shows.

Installing it enables nothing: see spank_jobeff(8).

%prep
%setup -q

%build
%configure --with-slurm-source='%{?slurm_source}' %{!?with_munge:--without-munge} --with-slurm-plugindir=%{_libdir}/slurm --docdir=%{_docdir}/jobeff
%make_build

%install
%make_install
install -D -m 644 etc/jobeff.yaml %{buildroot}%{_sysconfdir}/jobeff.yaml

%post
%{_libexecdir}/jobeff/package-hook installed

%preun
[ "$1" != 0 ] || %{_libexecdir}/jobeff/package-hook removing

%files
%license COPYING
%config(noreplace) %{_sysconfdir}/jobeff.yaml
%{_bindir}/jobeff*
%{_libdir}/slurm/*_jobeff.so
%{_libexecdir}/jobeff
%{_datadir}/jobeff
%{_datadir}/bash-completion/completions/jobeff*
%{_docdir}/jobeff
%{_mandir}/man?/*jobeff*
