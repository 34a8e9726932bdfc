package rxe

import (
	"bufio"
	"encoding/binary"
	"os"
	"slices"
	"sync"
)

// An ethernetSwitch forwards frames between emulators in order, and holds a
// sender back when a wire is full. QEMU's own hub cannot, and reorders packets,
// which Soft-RoCE counts as loss.
type ethernetSwitch struct {
	wires []*os.File

	mu      sync.Mutex
	learned map[[6]byte]*os.File
}

// startSwitch forwards until the emulators end.
func startSwitch(wires []*os.File) {
	s := &ethernetSwitch{wires: wires, learned: map[[6]byte]*os.File{}}
	for _, wire := range wires {
		go s.forward(wire)
	}
}

func (s *ethernetSwitch) forward(from *os.File) {
	defer from.Close()
	const prefix, addresses = 4, 12 // QEMU puts the length before each frame
	reader := bufio.NewReaderSize(from, 256<<10)
	for {
		length, err := reader.Peek(prefix)
		if err != nil {
			return
		}
		frame, err := reader.Peek(prefix + int(binary.BigEndian.Uint32(length)))
		if err != nil || len(frame) < prefix+addresses {
			return
		}
		for _, to := range s.route(from, [6]byte(frame[prefix:]), [6]byte(frame[prefix+6:])) {
			_, _ = to.Write(frame) // a File writes one caller's bytes at a time; it fails once its node is down
		}
		_, _ = reader.Discard(len(frame)) // they are buffered
	}
}

func (s *ethernetSwitch) route(from *os.File, destination, source [6]byte) []*os.File {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.learned[source] = from
	if to, known := s.learned[destination]; known {
		return []*os.File{to}
	}
	return slices.DeleteFunc(slices.Clone(s.wires), func(wire *os.File) bool { return wire == from })
}
