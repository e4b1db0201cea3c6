# shellcheck shell=bash

# wait_until SECONDS COMMAND...
wait_until() {
	local end=$((SECONDS + $1))
	until "${@:2}"; do
		if ((SECONDS > end)); then
			echo "timed out waiting for: ${*:2}" >&2
			return 1
		fi
		sleep "${POLL_SECONDS:-0.1}"
	done
}
