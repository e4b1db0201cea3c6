#!/usr/bin/env bats
# Hundreds of hooks at once. tests/lib/run-test gives this file the machine to itself: it would make
# other tests miss their deadlines, and they would make it miss its own.
load ../lib/hooks

@test "256 prologs at once each keep their record, and know that they share their GPU" {
	hook prolog 1 0
	for id in {2..256}; do
		env -i SLURMD_NODENAME=n1 SLURM_JOB_ID="$id" SLURM_JOB_GPUS=$((id % 8)) \
			"$BUILDDIR/gpu-nhc-job" prolog -c "$CONFIG" &>>"$BATS_TEST_TMPDIR/said" 3>&- &
		prologs+=($!)
	done
	wait "${prologs[@]}"
	same "$(jq -s 'map(select(.shared)) | length' "$STATE"/jobs/running/*.json)" 256
	same "$(grep -E 'cannot (keep|save)' "$BATS_TEST_TMPDIR/said")" ''
}
