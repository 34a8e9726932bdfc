package peers

import (
	"fmt"
	"sync"
)

const maxUnread = 64 << 20

// inbox holds a line's unread messages. Putting never blocks, so heartbeats and
// a loss are noticed even while the line's owner is busy with something else.
type inbox struct {
	arrived chan struct{} // holds a signal while there may be a message

	mu       sync.Mutex
	messages [][]byte
	size     int
}

// footprint counts the bookkeeping too, so that empty messages are not free.
func footprint(message []byte) int { return cap(message) + 32 }

func (in *inbox) put(message []byte) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.size+footprint(message) > maxUnread {
		return fmt.Errorf("over %d MiB of its messages lie unread", maxUnread>>20)
	}
	in.size += footprint(message)
	in.messages = append(in.messages, message)
	in.signal()
	return nil
}

func (in *inbox) take() ([]byte, bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.messages) == 0 {
		return nil, false
	}
	message := in.messages[0]
	in.messages[0] = nil
	in.messages = in.messages[1:]
	in.size -= footprint(message)
	if len(in.messages) > 0 {
		in.signal()
	}
	return message, true
}

func (in *inbox) signal() {
	select {
	case in.arrived <- struct{}{}:
	default:
	}
}
