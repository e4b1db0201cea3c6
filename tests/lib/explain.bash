# explain, with no config, in the test's own folder.
load ../lib/report

setup() { cd "$BATS_TEST_TMPDIR" && touch empty.conf; }

explain_files() { run --separate-stderr "$BUILDDIR/gpu-nhc" explain -c empty.conf --json "$@"; }

# The fuzzer's seeds are gathered through KEEP_INPUTS.
explain() {
	[[ -z ${KEEP_INPUTS:-} ]] || echo "$1" >"$(mktemp -p "$KEEP_INPUTS")"
	explain_files - <<<"$1"
}

# survives_pasting TEXT: the findings are the same in each way that people paste it.
survives_pasting() {
	local wanted edit
	explain "$1"
	wanted=$(report -c '[.status, .findings]')
	[[ $wanted == *check* ]] || return
	for edit in 's/$/\r/' '1s/^/\xef\xbb\xbf/' 's/^/    /' 's/\t/    /g' 's/.*/\x1b[1m&\x1b[0m/' \
		'1i root@gpu01:~# a-tool --with options'; do
		explain "$(sed "$edit" <<<"$1")"
		same "$edit $(report -c '[.status, .findings]')" "$edit $wanted" || return
	done
}
