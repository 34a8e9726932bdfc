package explorer_test

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"golang.org/x/sys/unix"

	"fabscope/lab/binary"
)

// A line is the product on a bare pseudo-terminal, which answers no query.
type line struct {
	testing.TB
	*os.File
	process *exec.Cmd
	began   time.Time

	mutex  sync.Mutex
	output bytes.Buffer
	// emulator shows the output. Its answers go nowhere.
	emulator *vt.Emulator
}

// dial starts the product as an open agent on loopback. A size of 0x0 is what a serial line reports.
func dial(t testing.TB, columns, rows int, env string, args ...string) *line {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	program, err := binary.Fabscope()
	must(err)
	near, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	must(err)
	must(unix.IoctlSetPointerInt(int(near.Fd()), unix.TIOCSPTLCK, 0))
	must(unix.IoctlSetWinsize(int(near.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(columns), Row: uint16(rows)}))
	number, err := unix.IoctlGetInt(int(near.Fd()), unix.TIOCGPTN)
	must(err)
	far, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	must(err)
	defer far.Close()

	l := &line{TB: t, File: near, process: exec.Command(program, append(args, "--open", "--listen", anyPort, "--device", "tcp", "--events")...)}
	l.process.Stdin, l.process.Stdout, l.process.Stderr, l.process.Env = far, far, far, strings.Fields(env)
	l.process.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	l.emulator = vt.NewEmulator(cmp.Or(columns, 80), cmp.Or(rows, 24))
	l.began = time.Now()
	must(l.process.Start())
	go func() { _, _ = io.Copy(io.Discard, l.emulator) }()
	go func() {
		_, _ = io.Copy(recorder{l}, near)
		_ = l.emulator.InputPipe().(io.Closer).Close()
	}()
	t.Cleanup(l.hangUp)
	return l
}

type recorder struct{ l *line }

func (r recorder) Write(data []byte) (int, error) {
	r.l.mutex.Lock()
	defer r.l.mutex.Unlock()
	r.l.output.Write(data)
	return r.l.emulator.Write(data)
}

func (l *line) hangUp() {
	_ = l.process.Process.Kill()
	_ = l.process.Wait()
	_ = l.Close()
}

func (l *line) received() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.output.String()
}

func (l *line) screen() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.emulator.String()
}

// step types keys, and waits for a screen that matches.
func (l *line) step(keys, pattern string) {
	l.Helper()
	_, _ = l.WriteString(keys)
	wanted := regexp.MustCompile("(?s)" + pattern)
	for deadline := time.Now().Add(patience); !wanted.MatchString(l.screen()); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			l.Fatalf("waiting for %s in:\n%s", pattern, l.screen())
		}
	}
}

func (l *line) cpuTime() time.Duration {
	const scheduledClock = 2 // of a process, as clock_getcpuclockid(3) forms it
	var spent unix.Timespec
	if err := unix.ClockGettime(int32(^l.process.Process.Pid<<3|scheduledClock), &spent); err != nil {
		l.Fatal(err)
	}
	return time.Duration(spent.Nano())
}

const (
	serial   = "TERM=vt100 LANG=C"
	desktop  = "TERM=xterm-256color LANG=C.UTF-8"
	lineRate = 115200 / 10 // bytes a second
)

var colourCode = regexp.MustCompile(`\x1b\[([\d;]*;)?(3[0-8]|4[0-8]|9[0-7])(;[\d;]*)?m`)

func TestASerialLineThatAnswersNothing(t *testing.T) {
	t.Parallel()
	l := dial(t, 0, 0, serial, "--rate", "2000/s")
	l.step("", `Measure.*q quit`)
	l.step("L", `TCP, not RDMA.*s/S size 64K`)
	began, before := time.Now(), len(l.received())
	time.Sleep(2 * time.Second)
	if rate := float64(len(l.received())-before) / time.Since(began).Seconds(); rate > lineRate/2 {
		t.Errorf("plotting takes %.0f bytes a second", rate)
	}
	for _, visit := range [][2]string{{"n", "ADDRESS"}, {"r", "BENCHMARK"}, {"?", "Keys"}, {"v", "s/S size"}} {
		before = len(l.received())
		if l.step(visit[0], visit[1]); len(l.received())-before > lineRate {
			t.Errorf("%s takes %d bytes", visit[0], len(l.received())-before)
		}
	}
	l.step("q", `To repeat it`)
	if strings.ContainsFunc(l.received(), func(r rune) bool { return r > '~' }) || colourCode.MatchString(l.received()) {
		t.Errorf("more than plain ASCII in %q", l.received())
	}
}

func TestTheLinuxConsoleAndNoColour(t *testing.T) {
	t.Parallel()
	// Its fonts have code page 437, and NO_COLOR counts whatever its value.
	const font = "─│┌┐└┘├┤┬┴┼█▀▄░▒▓■·•↑↓←→µ°±"
	l := dial(t, 80, 24, "TERM=linux LANG=C.UTF-8 NO_COLOR=yes", "--rate", "2000/s")
	l.step("", `┌─ Measure`)
	l.step("L", `TCP, not RDMA.*s/S size 64K`)
	for _, visit := range [][2]string{{"2", "2 "}, {"f", `TCP, not RDMA`}, {"n", "ADDRESS"}, {"r", "BENCHMARK"}, {"?", "Keys"}} {
		l.step(visit[0], visit[1])
	}
	if i := strings.IndexFunc(l.received(), func(r rune) bool { return r > '~' && !strings.ContainsRune(font, r) }); i >= 0 {
		t.Errorf("the console cannot show %.1q", l.received()[i:])
	}
	if code := colourCode.FindString(l.received()); code != "" {
		t.Errorf("colour: %q", code)
	}
}

// BenchmarkFirstFrame times the whole way from starting the process to its footer.
func BenchmarkFirstFrame(b *testing.B) {
	dial(b, 80, 24, desktop).hangUp() // which builds it
	var times []time.Duration
	var cpu time.Duration
	for b.Loop() {
		l := dial(b, 80, 24, desktop)
		l.step("", `q quit`)
		times, cpu = append(times, time.Since(l.began)), cpu+l.cpuTime()
		l.hangUp()
	}
	b.ReportMetric(cpu.Seconds()*1000/float64(len(times)), "ms-cpu")
	reportTimes(b, times)
}

// BenchmarkKnob times the way from a key to a figure that was measured at the new size.
func BenchmarkKnob(b *testing.B) {
	l := dial(b, 80, 24, desktop, "--rate", "1Gbps", "--window", "16")
	l.step("", `q quit`)
	l.step("L", `op/s.*size 64K . window`)
	var times []time.Duration
	for b.Loop() {
		for _, turn := range [][2]string{{"s", "32K"}, {"S", "64K"}} {
			time.Sleep(300 * time.Millisecond)
			began := time.Now()
			l.step(turn[0], `op/s.*size `+turn[1]+` . window`)
			times = append(times, time.Since(began))
		}
	}
	reportTimes(b, times)
}

func reportTimes(b *testing.B, times []time.Duration) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(slices.Max(times).Seconds()*1000, "ms-worst")
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "ms-median")
}

// BenchmarkCost measures the explorer's process while it only directs, so that no worker is counted.
func BenchmarkCost(b *testing.B) {
	for _, c := range []struct {
		name, env, keys string
		columns, rows   int
	}{
		{"idle", desktop, "", 80, 24}, {"plotting-80x24", desktop, "L", 80, 24},
		{"plotting-200x60", desktop, "L", 200, 60}, {"plotting-serial", serial, "L", 80, 24},
	} {
		b.Run(c.name, func(b *testing.B) {
			_, near := startNode(b, "node1", anyPort)
			_, far := startNode(b, "node2", anyPort)
			l := dial(b, c.columns, c.rows, c.env, far, "--from", near, "--rate", "1Gbps")
			l.step("", `q quit`)
			_, _ = l.WriteString(c.keys)
			time.Sleep(2 * time.Second)
			began, cpu, bytes := time.Now(), l.cpuTime(), len(l.received())
			for b.Loop() {
				time.Sleep(time.Second)
			}
			seconds := time.Since(began).Seconds()
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(100*(l.cpuTime()-cpu).Seconds()/seconds, "%core")
			b.ReportMetric(float64(len(l.received())-bytes)/seconds, "bytes/s")
			if screen := l.screen(); c.keys != "" && !strings.Contains(screen, "x stop") {
				b.Fatalf("it is not plotting:\n%s", screen)
			}
		})
	}
}
