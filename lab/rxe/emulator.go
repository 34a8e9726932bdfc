package rxe

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

// An emulator is the QEMU process of one node.
type emulator struct {
	node       int
	qemu       *exec.Cmd
	console    string
	complaints bytes.Buffer
	ended      chan struct{}
}

func (l *Lab) newEmulator(node int, imageDir string) *emulator {
	e := &emulator{
		node:    node,
		console: filepath.Join(l.config.Dir, fmt.Sprintf("node%d.console", node)),
		ended:   make(chan struct{}),
	}
	e.qemu = exec.Command("qemu-system-x86_64", "-accel", "tcg,thread=multi", "-cpu", "max", "-m", "2048",
		"-nodefaults", "-display", "none", "-no-reboot", "-serial", "file:"+e.console,
		"-kernel", filepath.Join(imageDir, "vmlinuz"), "-initrd", filepath.Join(imageDir, "initrd"),
		"-virtfs", "local,path=/,mount_tag=root,security_model=none,readonly=on,multidevs=remap")
	e.add("-virtfs", "local,path=%s,mount_tag=lab,security_model=none", strings.ReplaceAll(l.SharedDir(), ",", ",,"))
	e.add("-smp", "%d", l.config.CPUs)
	// no_timer_check: on a busy host the timer misses the kernel's deadline, and the kernel panics.
	e.add("-append", "console=ttyS0 quiet panic=-1 mitigations=off no_timer_check NODE=%d NODES=%d RAILS=%d",
		node, l.config.Nodes, l.config.Rails)
	e.qemu.Stderr = &e.complaints
	e.qemu.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
	return e
}

func (e *emulator) add(option, format string, values ...any) {
	e.qemu.Args = append(e.qemu.Args, option, fmt.Sprintf(format, values...))
}

// inherit hands socket to QEMU and returns its descriptor there.
func (e *emulator) inherit(socket *os.File) int {
	e.qemu.ExtraFiles = append(e.qemu.ExtraFiles, socket)
	return syscall.Stderr + len(e.qemu.ExtraFiles)
}

func (e *emulator) closeSockets() {
	for _, socket := range e.qemu.ExtraFiles {
		socket.Close()
	}
}

func (e *emulator) addCard(network int) {
	e.add("-device", "virtio-net-pci,netdev=net%d,romfile=,mac=52:54:00:00:%02[1]x:%02x", network, e.node)
}

func (e *emulator) addWire(id string, socket *os.File) {
	e.add("-netdev", "stream,id=%s,server=off,addr.type=fd,addr.str=%d", id, e.inherit(socket))
}

func (e *emulator) addAgentPort(socket *os.File) {
	e.add("-chardev", "socket,id=agent,fd=%d", e.inherit(socket))
	e.add("-device", "virtio-serial-pci,max_ports=2")
	e.add("-device", "virtserialport,chardev=agent,nr=1")
}

func (e *emulator) start() error {
	started := make(chan error)
	go func() {
		defer close(e.ended)
		// Pdeathsig fires when the starting thread ends, so no other goroutine may have it.
		runtime.LockOSThread()
		err := e.qemu.Start()
		started <- err
		if err == nil {
			_ = e.qemu.Wait() // lastWords reports how it ended
		}
	}()
	return <-started
}

func (e *emulator) stop() {
	_ = e.qemu.Process.Kill() // fails only if it has ended
	<-e.ended
}

// lastWords is what a stopped emulator and its kernel said last.
func (e *emulator) lastWords() string {
	const tail = 2000
	console, _ := os.ReadFile(e.console) // absent if QEMU refused its options
	return fmt.Sprintf("QEMU: %s\n%s%s", e.qemu.ProcessState, &e.complaints, console[max(0, len(console)-tail):])
}
