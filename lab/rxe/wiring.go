package rxe

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// startNodes starts the emulators. Node 1's holds a hub for each network, the management
// network being hub 0, and every other node has a pair of Unix sockets to each hub.
func (l *Lab) startNodes(imageDir string) error {
	emulators := make([]*emulator, l.config.Nodes)
	for i := range emulators {
		emulators[i] = l.newEmulator(i+1, imageDir)
		defer emulators[i].closeSockets()
	}
	first := emulators[0]
	for hub := range l.config.Rails + 1 {
		first.add("-netdev", "hubport,id=net%d,hubid=%[1]d", hub)
		first.addCard(hub)
		for _, other := range emulators[1:] {
			near, far, err := socketPair()
			if err != nil {
				return err
			}
			wire := fmt.Sprintf("wire%d-%d", hub, other.node)
			first.addWire(wire, near)
			first.add("-netdev", "hubport,id=port-%s,hubid=%d,netdev=%[1]s", wire, hub)
			other.addWire(fmt.Sprint("net", hub), far)
			other.addCard(hub)
		}
	}
	for _, emulator := range emulators {
		host, guest, err := socketPair()
		if err != nil {
			return err
		}
		emulator.addAgentPort(guest)
		if err := emulator.start(); err != nil {
			host.Close()
			return err
		}
		l.nodes = append(l.nodes, newNode(emulator, host))
	}
	return nil
}

func socketPair() (a, b *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	return os.NewFile(uintptr(fds[0]), "socket"), os.NewFile(uintptr(fds[1]), "socket"), nil
}
