#!/bin/bash
# Runs a command with a Docker engine: the one that is running, or else a private one in namespaces
# that have no network and end with the command.
set -euo pipefail
cd "$(dirname "$0")/.."
state=${XDG_CACHE_HOME:-$HOME/.cache}/rehearse/docker

fail() {
	echo "with-docker: $*" >&2
	exit 1
}

engine_runs() {
	[[ -n ${DOCKER_HOST:-}${DOCKER_CONTEXT:-} || -S /var/run/docker.sock || -d $HOME/.docker/contexts ]] &&
		docker info >/dev/null 2>&1
}

enter_namespaces() {
	[[ $(uname) == Linux && $(id -u) == 0 ]] ||
		fail "no Docker engine answers 'docker info'. Start one and join the group that may use it, or run this as root on Debian to get a private one."
	for program in dockerd docker runc iptables ip unshare flock setpriv; do
		command -v "$program" >/dev/null ||
			fail "no Docker engine answers, and a private one needs $program: apt-get install docker.io iproute2 mmdebstrap"
	done
	export REHEARSE_NO_DOWNLOAD=1
	go mod download
	go run ./hack/prefetch envtest kind
	mkdir -p "$state"
	# When the first process of a PID namespace ends, the kernel ends all the others.
	exec flock --close "$state.lock" unshare --net --pid --fork --kill-child --mount-proc hack/with-docker.sh --inside "$@"
}

# A privileged container asks for every capability, and fails if this machine lacks one.
write_runtime() {
	local held=$((16#$(awk '/^CapBnd/ {print $2}' /proc/self/status))) bit=0 edits='' name
	for name in $(setpriv --list-caps); do
		((held >> bit++ & 1)) || edits+="s/\"CAP_${name^^}\",//g; s/,\"CAP_${name^^}\"//g; "
	done
	cat >"$1" <<END
#!/bin/sh
for argument; do
	case \$previous in
	--bundle) sed -i '$edits' "\$argument/config.json" ;;
	--process) sed -i '$edits' "\$argument" ;;
	esac
	previous=\$argument
done
exec runc "\$@"
END
	chmod +x "$1"
}

start_engine() {
	# /run is private too, so no socket or PID file meets another engine's.
	mount -t tmpfs tmpfs /run
	ip link set lo up
	write_runtime /run/runc-within-means
	echo '{}' >/run/daemon.json
	export DOCKER_HOST=unix:///run/docker.sock
	unset DOCKER_CONTEXT
	# Containers of a run that was killed must not come back.
	rm -rf "$state/containers" "$state/volumes" "$state/network"
	# On a busy machine a whole node would otherwise get no more processor time than one process.
	if [[ -d /sys/fs/cgroup/cpu ]]; then
		mkdir -p /sys/fs/cgroup/cpu/rehearse && echo 8192 >/sys/fs/cgroup/cpu/rehearse/cpu.shares
	fi
	setsid dockerd --config-file /run/daemon.json --data-root "$state" --oom-score-adjust 0 \
		--exec-opt native.cgroupdriver=cgroupfs --cgroup-parent /rehearse \
		--add-runtime within-means=/run/runc-within-means --default-runtime within-means >"$state.log" 2>&1 &
	local engine=$!
	for _ in {1..600}; do
		docker image prune --force >/dev/null 2>&1 && return
		kill -0 "$engine" 2>/dev/null || break
		sleep 0.2
	done
	tail -n 20 "$state.log" >&2
	fail "the private Docker engine did not start"
}

(($# > 0)) || fail "usage: hack/with-docker.sh COMMAND..."
if [[ $1 == --inside ]]; then
	shift
	trap 'exit 130' INT TERM
	start_engine
	"$@"
elif engine_runs; then
	exec "$@"
else
	enter_namespaces "$@"
fi
