# shellcheck shell=bash
# Installs the Debian packages that are missing, without ever touching a Slurm that is in use.

PATH=$PATH:/usr/sbin:/sbin

# PACKAGE=COMMAND, PACKAGE=@PKG_CONFIG_MODULE, PACKAGE=<HEADER or PACKAGE=/PATH. What is installed by
# other means counts too.
# shellcheck disable=SC2034 # for the scripts that include this one
BUILD_NEEDS=(gcc=cc 'libc6-dev=<stdio.h' make=make autoconf=autoreconf automake=automake
	pkg-config=pkg-config libjansson-dev=@jansson libpcre2-dev=@libpcre2-8 libhwloc-dev=@hwloc
	libsmartcols-dev=@smartcols libexpat1-dev=@expat zlib1g-dev=@zlib
	'libslurm-dev=<slurm/spank.h')
# shellcheck disable=SC2034
DEMO_NEEDS=(munge=munged slurmctld=slurmctld slurmd=slurmd slurm-client=sbatch iproute2=ss
	procps=ps util-linux=unshare)
# shellcheck disable=SC2034
TEST_NEEDS=(bats=bats jq=jq gojq=gojq libcmocka-dev=@cmocka binutils=readelf slurmdbd=slurmdbd
	mariadb-server-core=mariadbd openmpi-bin=mpirun libopenmpi-dev=@ompi-c
	python3-torch=/usr/lib/python3/dist-packages/torch strace=strace faketime=faketime
	ethtool=ethtool mandoc=mandoc)

is_installed() {
	case $1 in
	@*) pkg-config --exists "${1#@}" 2>/dev/null ;;
	'<'*) [[ -f /usr/include/${1#<} ]] || cc -E -x c - <<<"#include $1>" &>/dev/null ;;
	/*) [[ -e $1 ]] ;;
	*) command -v "$1" >/dev/null ;;
	esac
}

is_slurm_package() { [[ $1 == *slurm* || $1 == munge ]]; }

# A Slurm that is configured, or that does not come from the distribution's own packages.
has_own_slurm() {
	local path
	[[ -n ${SLURM_CONF:-} ]] && return
	for path in /etc/slurm{,-llnl}/slurm.conf /usr/local/etc/slurm.conf /run/slurm/conf; do
		[[ -e $path ]] && return
	done
	for path in scontrol:slurm-client slurmd:slurmd slurmctld:slurmctld; do
		is_installed "${path%:*}" && ! dpkg-query --status "${path#*:}" &>/dev/null && return
	done
	return 1
}

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

# Debian starts a daemon when it is installed. We only need the programs.
disable_new_services() {
	local package
	[[ -d /run/systemd/system ]] || return 0
	for package; do
		if [[ $package =~ ^(munge|slurm(ctl|db)?d|opensm|lldpd|prometheus.*)$ ]]; then
			as_root systemctl disable --now "$package"
		fi
	done
}

# require NEED...
require() {
	local need package missing=()
	for need; do is_installed "${need#*=}" || missing+=("${need%%=*}"); done
	((${#missing[@]})) || return 0

	if ! is_installed apt-get; then
		echo "Install what these Debian packages provide, and run this again: ${missing[*]}" >&2
		return 1
	fi
	for package in "${missing[@]}"; do
		if is_slurm_package "$package" && has_own_slurm; then
			echo "This machine has a Slurm of its own, which installing $package could disturb." >&2
			echo "Use another machine, or install these yourself: ${missing[*]}" >&2
			return 1
		fi
	done
	echo "Installing: ${missing[*]}"
	as_root apt-get update -qq
	as_root env DEBIAN_FRONTEND=noninteractive NEEDRESTART_MODE=l \
		apt-get install -qq -y --no-install-recommends --no-remove "${missing[@]}" >/dev/null
	disable_new_services "${missing[@]}"
}
