# Assertions on the last `run`. Those on findings want a --json report in $output.
# shellcheck disable=SC2154 # bats sets output, status and stderr
bats_require_minimum_version 1.5.0
# shellcheck source=tests/lib/wait.sh
. "$SRCDIR/tests/lib/wait.sh"

# gojq starts in a seventh of the time of jq 1.6. It sorts the keys of objects.
report() { gojq -r "$@" <<<"$output"; }

same() {
	[[ $1 == "$2" ]] && return
	printf 'expected: %s\n  actual: %s\n' "$2" "$1" >&2
	return 1
}

contains() {
	[[ $1 == *"$2"* ]] && return
	printf 'expected to find: %s\n              in: %s\n' "$2" "$1" >&2
	return 1
}

# finds EXIT_STATUS ['STATUS CHECK [DEVICE]'...]: exactly these findings, in this order.
finds() {
	same "$(report '.findings[] | [.status, .check, .device // empty] | join(" ")')" \
		"$(printf '%s\n' "${@:2}")" && same "$status" "$1"
}

# says TEXT [ACTION [SEVERITY]]: of the first finding.
says() {
	contains "$(report '.findings[0].message')" "$1" || return
	[[ -z ${2:-} ]] || same "$(report '.findings[0].action')" "$2" || return
	[[ -z ${3:-} ]] || same "$(report '.findings[0].severity')" "$3"
}

# refused TEXT: exit status 2, no report, and this cause.
refused() { same "$status" 2 && same "$output" '' && contains "$stderr" "$1"; }

needs_root() { ((EUID == 0)) || skip 'needs root'; }
