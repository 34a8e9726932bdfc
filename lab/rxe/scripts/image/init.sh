#!/bin/busybox sh
# A node's first process: mounts the host's files, read-only, and hands over to boot.sh.
/bin/busybox --install -s /bin
mount -t proc proc /proc
for module in $(cat /load-order); do insmod "/modules/$module"; done
nine=trans=virtio,version=9p2000.L,msize=512000
mount -t 9p -o $nine,ro,cache=loose root /root
mount -t proc proc /root/proc
mount -t sysfs sysfs /root/sys
mount -t devtmpfs dev /root/dev
mkdir -p /root/dev/pts /root/dev/shm
ln -s /proc/self/fd /root/dev/fd
ln -s fd/0 /root/dev/stdin
ln -s fd/1 /root/dev/stdout
ln -s fd/2 /root/dev/stderr
mount -t devpts devpts /root/dev/pts
mount -t tmpfs shm /root/dev/shm
mount -t tmpfs run /root/run
mkdir /root/run/lab
mount -t 9p -o $nine lab /root/run/lab
chroot /root /bin/bash /run/lab/.boot
poweroff -f
