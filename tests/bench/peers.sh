# shellcheck shell=bash
# What gpu-nhc is measured against: the same values, checked by LBNL NHC.

# files_read COMMAND...: the files of the node's sysfs, procfs and /dev that it reads.
files_read() {
	strace --follow-forks -qq -y -e trace=read -e status=successful -o "$WORK/trace" "$@" >/dev/null
	sed -nE "s#.* read\([0-9]+<($NODE/(sys|proc|dev)/[^>]*)>.*#\1#p" "$WORK/trace" | sort -u
}

# values COMMAND...: a file for each value that it judges. Files that only tell devices apart are
# left out, as its config would know its hardware. A query of nvidia-smi counts as one more small
# file, though it takes far longer, and a GPU's NVLinks as one query.
values() {
	local gpu
	files_read "$@" | grep -Ev '/(class|vendor|config|information|node_guid|kmsg|uptime|boot_id)$'
	for gpu in "$NODE"/nvml/0*; do
		for _ in uuid mig recovery ecc_{un,}corrected replays sram remap_{pending,failed} repair \
			retirement clock_reasons {,memory_}temperature nvlinks fabric; do
			echo "$gpu/minor"
		done
	done
}

# nhc_config FILE...
nhc_config() {
	local file
	for file; do echo "* || check_file_contents $file '$(tail -n 1 "$file" | tr -c '[:alnum:]\n' '*')'"; done
	echo "* || check_file_contents $NODE/dev/kmsg '!*Xid*'"
}
