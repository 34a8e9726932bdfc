package engine

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"fabscope/verbs/loop"
)

// A worker is a goroutine pinned to one CPU for a whole job.
type worker struct {
	cpu   int
	meter *loop.Meter
	tasks chan task
	gone  chan struct{}
	clock threadClock

	// What its last task cost, on the clock of loop.Now.
	cpuTime      time.Duration
	began, ended int64
}

// A task is a worker's part in a bout.
type task struct {
	runner            loop.Runner
	initiates, serves bool
	line              *startLine
	// news gets a word when the worker's own operations are done, and a last one.
	news chan<- word
}

type word struct {
	worker int
	last   bool
	err    error
}

// A startLine lets workers start together. Waking them takes a while, so those
// that have a core each then spin until the last is awake.
type startLine struct {
	ready  sync.WaitGroup
	open   chan struct{}
	spin   bool
	asleep atomic.Int32
}

func newStartLine(workers int, spin bool) *startLine {
	line := &startLine{open: make(chan struct{}), spin: spin}
	line.ready.Add(workers)
	line.asleep.Store(int32(workers))
	return line
}

func (l *startLine) await() {
	l.ready.Done()
	<-l.open
	for l.asleep.Add(-1); l.spin && l.asleep.Load() > 0; {
		continue
	}
}

func startWorker(index, cpu int) (*worker, error) {
	meter, err := loop.NewMeter()
	if err != nil {
		return nil, err
	}
	w := &worker{cpu: cpu, meter: meter, tasks: make(chan task), gone: make(chan struct{})}
	pinned := make(chan error)
	go w.live(index, pinned)
	if err := <-pinned; err != nil {
		w.stop()
		return nil, fmt.Errorf("pin a worker to CPU %d: %w", cpu, err)
	}
	return w, nil
}

func (w *worker) live(index int, pinned chan<- error) {
	defer close(w.gone)
	// The thread stays locked, so that it ends with the worker and an agent does
	// not collect them. The process's first never ends, and is left unpinned.
	runtime.LockOSThread()
	defer unpinThread()
	w.clock = ownThreadClock()
	pinned <- pinThread(w.cpu)
	for task := range w.tasks {
		task.news <- word{index, true, w.perform(index, task)}
	}
}

func (w *worker) perform(index int, t task) error {
	t.line.await()
	before := threadCPUTime()
	w.began = loop.Now()
	defer func() { w.cpuTime, w.ended = threadCPUTime()-before, loop.Now() }()
	if t.initiates {
		err := t.runner.Initiate()
		w.meter.End.CompareAndSwap(0, loop.Now())
		if err != nil {
			return err
		}
		t.news <- word{worker: index}
	}
	if t.serves {
		return t.runner.Serve()
	}
	return nil
}

func (w *worker) stop() {
	close(w.tasks)
	<-w.gone
	_ = w.meter.Free() // nothing more can be done about it
}
