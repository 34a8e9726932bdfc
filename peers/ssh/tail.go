package ssh

import (
	"slices"
	"strings"
	"sync"
)

// A tail keeps the end of what a process prints.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(more []byte) (int, error) {
	const kept = 4 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, more...)
	t.text = t.text[max(len(t.text)-kept, 0):]
	return len(more), nil
}

// lastLine passes over what ssh says as a matter of routine.
func (t *tail) lastLine() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	lines := strings.FieldsFunc(string(t.text), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range slices.Backward(lines) {
		if !strings.HasPrefix(line, "Disconnected from") && !strings.HasPrefix(line, "Warning: Permanently added") {
			return strings.TrimSuffix(strings.TrimPrefix(line, "fabscope: "), ".")
		}
	}
	return ""
}
