package rxe

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// join puts the emulators on one network, by pairs of Unix sockets to a switch.
func join(emulators []*emulator, network int) error {
	var wires []*os.File
	for _, emulator := range emulators {
		near, far, err := socketPair()
		if err != nil {
			return err
		}
		emulator.addWire(fmt.Sprint("net", network), far)
		emulator.addCard(network)
		wires = append(wires, near)
	}
	startSwitch(wires)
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
		l.nodes = append(l.nodes, newNode(emulator.node, host, func() string {
			emulator.stop()
			return emulator.lastWords()
		}))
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
