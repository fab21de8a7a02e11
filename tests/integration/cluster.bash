# A private one-node Slurm cluster that listens on loopback alone.

# unused_port FIRST: one of 5,000 that nothing here uses. The kernel hands out only higher ones.
unused_port() {
    local port
    while port=$(($1 + SRANDOM % 5000)); do
        grep -qis ":$(printf %04X "$port") " /proc/net/tcp /proc/net/tcp6 || break
    done
    echo "$port"
}

# eventually COMMAND...: tries for two minutes.
eventually() {
    local deadline=$((SECONDS + 120))
    until "$@"; do
        ((SECONDS < deadline)) || { echo "never came true: $*" && return 1; }
        sleep 0.1
    done
}

# Slurm binds to the address of the host's name.
host_is_loopback() {
    [[ $(getent ahostsv4 "$(hostname)") == 127.* ]]
}

node_is_idle() {
    [[ $(sinfo --noheader --format %t 2>/dev/null) == idle ]]
}

start_daemon() {
    "$@" </dev/null >>"$CLUSTER/daemons.log" 2>&1 3>&- &
    daemons=("$!" "${daemons[@]}")
}

start_cluster() {
    local host address PATH=$PATH:/usr/sbin
    host=$(hostname -s)
    read -r address _ < <(getent ahostsv4 "$(hostname)")
    CLUSTER=$(mktemp -d)
    export CLUSTER SLURM_CONF=$CLUSTER/slurm.conf
    chmod 755 "$CLUSTER"
    mkdir "$CLUSTER"/{state,spool}
    cat >"$SLURM_CONF" <<END
ClusterName=racebench
SlurmctldHost=$host($address)
SlurmctldPort=$(unused_port 20000)
SlurmdPort=$(unused_port 25000)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$CLUSTER/munge.socket,cred_expire=5
StateSaveLocation=$CLUSTER/state
SlurmdSpoolDir=$CLUSTER/spool
SlurmctldPidFile=$CLUSTER/slurmctld.pid
SlurmdPidFile=$CLUSTER/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=$host NodeAddr=$address CPUs=2
PartitionName=main Nodes=ALL Default=YES
END
    mungekey --create --keyfile "$CLUSTER/munge.key"
    start_daemon munged --foreground --key-file "$CLUSTER/munge.key" \
        --socket "$CLUSTER/munge.socket" --pid-file "$CLUSTER/munged.pid" \
        --seed-file "$CLUSTER/munge.seed"
    eventually test -S "$CLUSTER/munge.socket"
    start_daemon slurmctld -D
    start_daemon slurmd -D
    eventually node_is_idle || { cat "$CLUSTER/daemons.log" && false; }
}

queue_is_empty() {
    [[ -z $(squeue --noheader) ]]
}

# Call it in the shell that started the cluster. It stops every daemon, whatever else fails.
stop_cluster() {
    [[ ${CLUSTER-} ]] || return 0
    local pid
    { scancel --user "$(id -un)" && eventually queue_is_empty; } || true
    for pid in "${daemons[@]}"; do
        { kill "$pid" && wait "$pid"; } || true
    done
    rm -rf "$CLUSTER"
}
