# rpmbuild -tb jobeff-VERSION.tar.gz --define 'slurm_source DIR'
%global slurm_release %(sed -n 's/^.define SLURM_VERSION_NUMBER *0x//p' /usr/include/slurm/slurm_version.h | sed 's/../0x& /g' | xargs printf '%%d.%%02d.%%d')
%global _hardened_build 1

Name:           jobeff
Version:        0.1.0
Release:        1.slurm%{slurm_release}%{?dist}
Summary:        Tells what Slurm jobs really used, and what to ask for next time
License:        GPL-2.0-or-later AND MIT
Source0:        jobeff-%{version}.tar.gz

BuildRequires:  gcc make slurm-devel protobuf-c-compiler
BuildRequires:  pkgconfig(jansson) pkgconfig(libprotobuf-c) pkgconfig(munge) pkgconfig(smartcols)
BuildRequires:  pkgconfig(sqlite3) pkgconfig(yaml-0.1)
Requires:       slurm = %{slurm_release}

%description
A SPANK plugin samples each job and appends a summary to its output. A jobcomp
plugin keeps the history, which jobeff-query shows.

Installing it enables nothing: see spank_jobeff(8).

%prep
%{!?slurm_source:%{error:Define slurm_source as the folder of the installed Slurm's source}}
%setup -q

%build
%configure --with-slurm-source='%{slurm_source}' --with-slurm-plugindir=%{_libdir}/slurm --docdir=%{_docdir}/jobeff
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
%{_bindir}/jobeff-*
%{_libdir}/slurm/*_jobeff.so
%{_libexecdir}/jobeff
%{_datadir}/jobeff
%{_datadir}/bash-completion/completions/jobeff-query
%{_docdir}/jobeff
%{_mandir}/man?/*jobeff*
