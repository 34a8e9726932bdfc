package rxe

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// join puts the emulators on one network, by pairs of Unix sockets. Two are
// joined directly. More meet at a hub in node 1's emulator, which cannot hold a
// sender back, and so reorders packets when a wire is full.
func join(emulators []*emulator, network int) error {
	first, card, direct := emulators[0], fmt.Sprint("net", network), len(emulators) == 2
	if !direct {
		first.add("-netdev", "hubport,id=%s,hubid=%d", card, network)
	}
	first.addCard(network)
	for _, other := range emulators[1:] {
		near, far, err := socketPair()
		if err != nil {
			return err
		}
		if direct {
			first.addWire(card, near)
		} else {
			name := fmt.Sprintf("wire%d-%d", network, other.node)
			first.addWire(name, near)
			first.add("-netdev", "hubport,id=port-%s,hubid=%d,netdev=%[1]s", name, network)
		}
		other.addWire(card, far)
		other.addCard(network)
	}
	return nil
}

// startNodes starts the emulators. Network 0 is for management, and the others are the rails.
func (l *Lab) startNodes(imageDir string) error {
	emulators := make([]*emulator, l.config.Nodes)
	for i := range emulators {
		emulators[i] = l.newEmulator(i+1, imageDir)
		defer emulators[i].closeSockets()
	}
	for network := range l.config.Rails + 1 {
		if err := join(emulators, network); err != nil {
			return err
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
