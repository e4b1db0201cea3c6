# Slurm's accounting for the private cluster: a real slurmdbd, on a MariaDB of its own.

has_accounting() { hash slurmdbd mariadbd 2>/dev/null; }

listens() { [[ -n $(ss -Htln "sport = :$1") ]]; }

start_accounting() {
	local port user
	user=$(id -un)
	# Nothing listens on Slurm's yet.
	until port=$(unused_ports) && ! grep -qE "Port=($port|$((port + 1)))\b" "$SLURM_CONF"; do :; done
	mkdir "$CLUSTER/database"
	start_daemon mariadbd mariadbd --no-defaults --datadir="$CLUSTER/database" --user="$user" \
		--innodb-log-file-size=8M --skip-grant-tables --bind-address=127.0.0.1 \
		--port="$port" --socket="$CLUSTER/database.socket" --pid-file="$CLUSTER/database.pid"
	(umask 077 && printf '%s\n' AuthType=auth/munge "AuthInfo=socket=$CLUSTER/munge.socket" \
		DbdHost=localhost DbdAddr=127.0.0.1 "DbdPort=$((port + 1))" "SlurmUser=$user" \
		"PidFile=$CLUSTER/spool/slurmdbd.pid" "LogFile=$CLUSTER/log/slurmdbd.log" \
		StorageType=accounting_storage/mysql StorageHost=127.0.0.1 "StoragePort=$port" \
		StorageUser=slurm >"$CLUSTER/slurmdbd.conf")
	printf '%s\n' AccountingStorageType=accounting_storage/slurmdbd AccountingStorageHost=127.0.0.1 \
		"AccountingStoragePort=$((port + 1))" "AccountingStoragePass=$CLUSTER/munge.socket" >>"$SLURM_CONF"
	wait_until 60 listens "$port"
	start_munge
	start_daemon slurmdbd slurmdbd -D
	wait_until 60 listens $((port + 1))
}
