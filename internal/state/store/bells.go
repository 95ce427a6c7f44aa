package store

import (
	"slices"
	"sync"
)

// A Bell wakes those who wait for one kind of change, on every daemon.
type Bell string

// Ring rings a bell once the transaction is committed. In a team that makes
// commits take turns, so it is not for every call.
func (tx *Tx) Ring(b Bell) {
	if slices.Contains(tx.rung, b) {
		return
	}
	if tx.rung = append(tx.rung, b); tx.store.Shared() {
		tx.exec(`SELECT pg_notify(current_schema(), $1)`, string(b))
	}
}

// Wake rings a bell on this daemon alone, for a change that is not in the database.
func (s *Store) Wake(b Bell) { s.bells.ring(b) }

// Rung returns a channel that is closed when the bell next rings. Take it before
// looking at the state. Every bell also rings when a lost database is back, and
// when the store is closed.
func (s *Store) Rung(b Bell) <-chan struct{} {
	s.bells.mu.Lock()
	defer s.bells.mu.Unlock()
	if s.bells.waiting[b] == nil {
		s.bells.waiting[b] = make(chan struct{})
	}
	return s.bells.waiting[b]
}

// grownBell rings on one daemon only, as it does so for every call.
const grownBell Bell = "grown"

// Grown returns a channel that is closed when this daemon next commits tokens.
func (s *Store) Grown() <-chan struct{} { return s.Rung(grownBell) }

type bells struct {
	mu      sync.Mutex
	waiting map[Bell]chan struct{}
}

func (b *bells) ring(names ...Bell) {
	for _, name := range names {
		b.mu.Lock()
		if waiting := b.waiting[name]; waiting != nil {
			close(waiting)
			delete(b.waiting, name)
		}
		b.mu.Unlock()
	}
}

func (b *bells) ringAll() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, waiting := range b.waiting {
		close(waiting)
	}
	clear(b.waiting)
}
