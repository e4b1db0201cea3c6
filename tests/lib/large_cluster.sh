# shellcheck shell=bash
# What a command costs the controller of a large cluster. Source cluster.sh first. Needs strace.

# declare_nodes COUNT: between cluster_create and cluster_start. They have no slurmd, so they are
# down, and in a partition of their own.
declare_nodes() {
	sed -i "s/^PartitionName=gpu Nodes=ALL/PartitionName=gpu Nodes=n[1-${#NODES[@]}]/" "$SLURM_CONF"
	cat >>"$SLURM_CONF" <<-END
		NodeName=d[1-$1] NodeHostname=d[1-$1] NodeAddr=127.0.0.1 Port=[40001-$((40000 + $1))] CPUs=8 RealMemory=1000 Gres=gpu:8 State=DOWN Reason=declared
		PartitionName=declared Nodes=d[1-$1]
	END
}

# How often the controller has sent its whole node table. node_state and node_is ask for it too.
node_table_loads() { sdiag | awk -F 'count:' '/REQUEST_NODE_INFO / { n = $2 } END { print n + 0 }'; }

# controller_bytes COMMAND...: prints what it and its children have read from the controller's port.
# The command's own output goes to standard error, and its exit status is returned.
controller_bytes() {
	local port traces status=0
	port=$(sed -n 's/^SlurmctldPort=//p' "$SLURM_CONF")
	traces=$(mktemp -d "$CLUSTER/trace.XXXXXX")
	# LeakSanitizer cannot work under a tracer.
	ASAN_OPTIONS=detect_leaks=0 strace -qq -ff -yy -s 0 -e trace=read,readv,recvfrom,recvmsg \
		-o "$traces/of" "$@" >&2 || status=$?
	awk -v peer=":$port]>" 'index($1, peer) && $NF ~ /^[0-9]+$/ { n += $NF } END { print n + 0 }' "$traces"/of.*
	rm -r "$traces"
	return "$status"
}

# In place of cluster.sh's, as sinfo takes a second to sort the declared nodes.
node_state() { sinfo --noheader --Node --partition=gpu --format='%N %T' | sed -n "s/^$1 //p" | sort -u; }
