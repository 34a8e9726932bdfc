package engine

import (
	"context"
	"sync"
	"time"
)

// atOnce bounds the calls to agents that are under way together.
const atOnce = 256

// inParallel calls do for each item, at most limit at a time.
func inParallel[T any](items []T, limit int, do func(T)) {
	var running sync.WaitGroup
	slots := make(chan struct{}, max(limit, 1))
	for _, item := range items {
		slots <- struct{}{}
		running.Go(func() {
			do(item)
			<-slots
		})
	}
	running.Wait()
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}

// offerTo drops the value if the channel is full.
func offerTo[T any](channel chan<- T, value T) {
	select {
	case channel <- value:
	default:
	}
}

func nudge(news chan<- struct{}) { offerTo(news, struct{}{}) }
