package explorer

import (
	"io"
	"syscall"
	"time"

	tea "charm.land/bubbletea/v2"
)

// suspend hands the terminal back to the shell. A run ends first, since its
// peers would take a stopped process for a lost one.
func (m *model) suspend() {
	if m.current != nil {
		name := m.current.Name
		m.stopThen(func(m *model) {
			m.suspend()
			m.notice = notice{text: name + " was stopped by ctrl+z; enter runs it again", style: m.theme.Strong}
		})
		return
	}
	m.do(tea.Exec(jobStop{}, nil))
}

// jobStop takes the place of tea.Suspend, which waits for ever where there is
// no shell to continue the process, as under `ssh -t node fabscope`.
type jobStop struct{}

func (jobStop) Run() error {
	const delivery = 100 * time.Millisecond
	defer time.Sleep(delivery)
	return syscall.Kill(0, syscall.SIGTSTP)
}

func (jobStop) SetStdin(io.Reader)  {}
func (jobStop) SetStdout(io.Writer) {}
func (jobStop) SetStderr(io.Writer) {}
