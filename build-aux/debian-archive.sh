# shellcheck shell=bash
# Packages of any Debian suite, from the mirror that this machine's apt uses. The lists are private,
# nothing is installed, and root is not needed.

debian_mirror() {
	# shellcheck disable=SC2016 # for apt
	apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p | grep . || {
		echo "apt knows no mirror of Debian. This needs Debian, after 'apt-get update'." >&2
		return 1
	}
}

# archive_open DIR SUITE [COMPONENTS [TYPES]]: fetch the suite's lists into DIR. COMPONENTS is "main"
# and TYPES "deb" unless given, as in "main non-free" and "deb deb-src".
archive_open() {
	local mirror
	mirror=$(debian_mirror) && mkdir -p "$1"/{lists,archives}/partial "$1/sources" || return
	ARCHIVE=$(realpath "$1")
	: >"$ARCHIVE/status"
	printf '%s\n' "Types: ${4:-deb}" "URIs: $mirror" "Suites: $2" "Components: ${3:-main}" \
		'Signed-By: /usr/share/keyrings/debian-archive-keyring.gpg' >"$ARCHIVE/sources/debian.sources"
	archive_apt apt-get update -qq --error-on=any
}

# archive_apt apt-get|apt-cache ARGUMENT...: on the open archive, as if nothing were installed.
archive_apt() {
	"$1" -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$ARCHIVE/sources" \
		-o Dir::Etc::Preferences=/dev/null -o Dir::Etc::PreferencesParts="$ARCHIVE/lists/partial" \
		-o Dir::State="$ARCHIVE" -o Dir::State::Lists="$ARCHIVE/lists" \
		-o Dir::State::status="$ARCHIVE/status" -o Dir::Cache="$ARCHIVE" \
		-o APT::Default-Release= -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=true \
		-o Acquire::Retries=3 "${@:2}"
}

# archive_unpack_root DIR PACKAGE...: these and all that they depend on. No maintainer script runs.
archive_unpack_root() {
	local name
	archive_apt apt-get install -qq -y --download-only --no-install-recommends "${@:2}" >/dev/null || return
	for name in bin sbin lib lib64; do
		mkdir -p "$1/usr/$name" && ln -sfn "usr/$name" "$1/$name" || return
	done
	for name in "$ARCHIVE"/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$name" | tar -x --keep-directory-symlink --no-same-owner -C "$1" || return
	done
}
