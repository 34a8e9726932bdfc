#!/bin/bash
# Sets up a node and becomes its agent. NODE, NODES and RAILS come from the kernel's command line.
set -e
export PATH=/run/bin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LANG=C.UTF-8 SHELL=/bin/bash
export LAB=/run/lab HOME=/run/home TMPDIR=/run/tmp TMUX_TMPDIR=/run/tmp
mkdir /run/bin /run/home /run/sshd
mkdir -m 1777 /run/tmp
echo "node$NODE" >/proc/sys/kernel/hostname
sed 's|:/root:|:/run/home:|' /etc/passwd >/run/passwd
mount --bind /run/passwd /etc/passwd
mount -t cgroup2 none /sys/fs/cgroup
{
  echo 127.0.0.1 localhost
  for ((n = 1; n <= NODES; n++)); do echo "192.0.2.$n node$n"; done
} >/run/hosts
mount --bind /run/hosts /etc/hosts

# A virtio card that is down stops reading its wire, which blocks the switch.
# So the cards stay up, and each fabric is a macvlan on one.
add_rail() {
  local card=$1 link=$2 network=$3 device=$4
  echo 8 >"/proc/sys/net/ipv4/conf/$card/arp_ignore"
  ip -batch - <<LINKS
link set $card mtu 9000 up
link add $link link $card up mtu 4200 txqueuelen 1000 type macvlan
address add $network.$NODE/24 dev $link
LINKS
  rdma link add "$device" type rxe netdev "$link"
}

ip -batch - <<LINKS
link set lo up
link set eth0 name mgmt up
address add 192.0.2.$NODE/24 dev mgmt
LINKS
add_rail eth1 fabric 198.51.100 rxe0
if ((RAILS > 1)); then add_rail eth2 fabric1 203.0.113 rxe1; fi

cd "$LAB"
cp .agent /run/lab-agent
exec /run/lab-agent /dev/vport*p1
