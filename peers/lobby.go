package peers

import (
	"net"
	"net/netip"
	"sync"
	"time"
)

// lobbyGrace spares an honest burst, such as a job's streams, from eviction.
const lobbyGrace = 250 * time.Millisecond

// lobby bounds the connections that have not finished their handshake. When it
// is full, the host with the most of them loses its oldest, so that idle
// connections cannot keep a real caller out.
type lobby struct {
	places chan struct{}

	mu        sync.Mutex
	strangers map[net.Conn]stranger
}

type stranger struct {
	source  netip.Addr
	arrived time.Time
}

func newLobby(size int) *lobby {
	return &lobby{places: make(chan struct{}, size), strangers: map[net.Conn]stranger{}}
}

// enter returns within lobbyGrace. Only the accepting goroutine calls it.
func (l *lobby) enter(conn net.Conn) {
	select {
	case l.places <- struct{}{}:
	default:
		l.makeRoom()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.strangers[conn] = stranger{source: routeOf(conn).far, arrived: time.Now()}
}

func (l *lobby) makeRoom() {
	victim, arrived := l.firstToGo()
	select {
	case l.places <- struct{}{}:
	case <-time.After(lobbyGrace - time.Since(arrived)):
		if l.leave(victim) {
			hangUp(victim)
		}
		l.places <- struct{}{}
	}
}

func (l *lobby) firstToGo() (victim net.Conn, arrived time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	crowds := map[netip.Addr]int{}
	for _, s := range l.strangers {
		crowds[s.source]++
	}
	largest := 0
	for conn, s := range l.strangers {
		if crowd := crowds[s.source]; crowd > largest || crowd == largest && s.arrived.Before(arrived) {
			victim, arrived, largest = conn, s.arrived, crowd
		}
	}
	return victim, arrived
}

// leave reports whether conn was still there.
func (l *lobby) leave(conn net.Conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, present := l.strangers[conn]
	if present {
		delete(l.strangers, conn)
		<-l.places
	}
	return present
}

func (l *lobby) clear() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for conn := range l.strangers {
		hangUp(conn)
	}
}
