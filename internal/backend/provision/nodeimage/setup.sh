#!/bin/sh
# Turns a minimal Debian into a kind node. It runs inside that system, where /stage/kind has the
# files of kind's base image and /stage/bin the programs.
set -eu

cp -R --no-preserve=mode /stage/kind/. /
chmod 755 /kind/bin/* /usr/local/bin/*
install -m 755 /stage/bin/* /usr/local/bin/
rm -rf /stage /usr/share/doc /usr/share/man /usr/share/locale
ln -s /usr/local/bin/kubelet /usr/bin/kubelet
ln -s /usr/bin/containerd /usr/local/bin/containerd
ln -sf /lib/systemd/systemd /sbin/init
mkdir -p /opt/cni /etc/cni/net.d /etc/kubernetes/manifests /kind/manifests
ln -s /usr/lib/cni /opt/cni/bin
kubeadm version -o short >/kind/version
echo '# The node has a static CNI configuration.' >/kind/manifests/default-cni.yaml

cat >/etc/cni/net.d/10-ptp.conflist <<'END'
{
  "cniVersion": "0.3.1",
  "name": "pods",
  "plugins": [{
    "type": "ptp",
    "ipMasq": true,
    "ipam": {"type": "host-local", "dataDir": "/run/cni-ipam", "subnet": "10.244.0.0/24", "routes": [{"dst": "0.0.0.0/0"}]}
  }]
}
END

# Sandboxes may not lower their OOM score where the engine lacks CAP_SYS_RESOURCE.
sed -i -e '/base_runtime_spec/d' -e 's/restrict_oom_score_adj = false/restrict_oom_score_adj = true/' /etc/containerd/config.toml
cat >>/etc/containerd/config.toml <<'END'

[plugins."io.containerd.grpc.v1.cri".registry]
  config_path = "/etc/containerd/certs.d"
END
for registry in docker.io registry.k8s.io; do
	mkdir -p "/etc/containerd/certs.d/$registry"
	printf 'server = "http://127.0.0.1:5000"\n[host."http://127.0.0.1:5000"]\n' >"/etc/containerd/certs.d/$registry/hosts.toml"
done

service() {
	cat >"/etc/systemd/system/$1.service" <<END
[Unit]
StartLimitIntervalSec=0
[Service]
ExecStart=$2
Restart=always
RestartSec=1
[Install]
WantedBy=multi-user.target
END
}
service registry '/usr/local/bin/standin registry'
# As a service kube-proxy uses the node's iptables, and needs no image.
service kube-proxy '/usr/local/bin/kube-proxy --kubeconfig=/etc/kubernetes/admin.conf --cluster-cidr=10.244.0.0/16 --conntrack-max-per-core=0'

# A container has no hardware, console or timers to look after, and must not tune the host's kernel.
rm -f /lib/systemd/system/multi-user.target.wants/* /lib/systemd/system/local-fs.target.wants/* \
	/lib/systemd/system/basic.target.wants/* /lib/systemd/system/sockets.target.wants/*udev* \
	/lib/systemd/system/sockets.target.wants/*initctl* /etc/systemd/system/*.wants/* \
	/lib/systemd/system/sysinit.target.wants/systemd-tmpfiles-setup.service \
	/usr/lib/sysctl.d/* /lib/sysctl.d/* /etc/sysctl.conf /etc/sysctl.d/99-sysctl.conf
echo ReadKMsg=no >>/etc/systemd/journald.conf
systemctl mask systemd-binfmt.service systemd-modules-load.service
systemctl enable kubelet containerd undo-mount-hacks registry kube-proxy

cat >/usr/local/bin/boot <<'END'
#!/bin/sh
set -eu
# kubelet would write these to the host's kernel unless it finds them set.
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
	kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
	file=$(mktemp -p /run)
	echo "${setting#*=}" >"$file"
	[ ! -e "/proc/sys/${setting%=*}" ] || mount --bind "$file" "/proc/sys/${setting%=*}"
done
# With no DNS, kind's entrypoint would wait five seconds for this name.
echo '127.0.0.1 host.docker.internal' >>/etc/hosts
exec /usr/local/bin/entrypoint /sbin/init
END
chmod 755 /usr/local/bin/boot
