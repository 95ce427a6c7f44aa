package store

import (
	"errors"
	"slices"
	"time"
)

// A job is one call of Update.
type job struct {
	// session is set if it stays within that one.
	session *Session
	fn      func(*Tx) error
	err     error
	done    chan struct{}
}

// Update runs fn in a transaction that no other overlaps, on any daemon, and
// commits it durably unless fn fails. Concurrent updates share one commit, so fn
// may be run again after a neighbour fails: it must change nothing outside tx
// but its own results, and call nothing that reads or writes the store.
func (s *Store) Update(fn func(*Tx) error) error {
	return s.await(s.enqueue(&job{fn: fn}))
}

// shareTime is how long an unhurried update waits for another's commit.
const shareTime = 20 * time.Millisecond

// UpdateSoon is UpdateIn for a change that nobody waits for. It returns at once,
// and fn runs before every later update, in whose commit it shares if it can.
// The function that it returns must be called, and waits for the outcome.
func (s *Store) UpdateSoon(session *Session, fn func(*Tx) error) (outcome func() error) {
	j := s.enqueue(&job{session: session, fn: fn})
	return func() error {
		select {
		case <-j.done:
			return j.err
		case <-time.After(shareTime):
			return s.await(j)
		}
	}
}

func (s *Store) enqueue(j *job) *job {
	j.done = make(chan struct{})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = append(s.queue, j)
	return j
}

// await returns once a job is settled, by this goroutine if no other writes.
func (s *Store) await(j *job) error {
	select {
	case <-j.done:
	case s.writerSem <- struct{}{}:
		// The caller writes for everyone who waits, so a lone call never
		// changes goroutine.
		s.commitQueue()
		<-s.writerSem
	}
	return j.err
}

// commitQueue settles every job that waits.
func (s *Store) commitQueue() {
	s.mu.Lock()
	batch := s.queue
	s.queue = nil
	s.mu.Unlock()
	if s.Shared() {
		for part := range slices.Chunk(batch, maxBatch) {
			s.settleShared(part)
		}
		return
	}
	for len(batch) > 0 {
		failed, err := s.commit(batch)
		if s.isFull(err) && s.spendReserve() {
			continue
		}
		settled := batch
		if failed >= 0 {
			settled = []*job{batch[failed]}
			batch = slices.Delete(batch, failed, failed+1)
		} else {
			batch = nil
		}
		s.settle(settled, err)
	}
}

func (s *Store) settle(jobs []*job, err error) {
	for _, j := range jobs {
		j.err = s.explain(err)
		close(j.done)
	}
}

var errNotWriter = errors.New("the state is not open for writing")

// commit runs the batch in one transaction. If a job fails, nothing is
// committed and failed is its index; otherwise failed is -1.
func (s *Store) commit(batch []*job) (failed int, err error) {
	if s.closed || s.lock == nil {
		return -1, errNotWriter
	}
	if err := s.link.check(); err != nil {
		return -1, err
	}
	if s.displaced == nil {
		s.displaced = checkUndisturbed(s)
	}
	if s.displaced != nil {
		return -1, s.displaced
	}
	fresh := s.writer == nil
	if fresh {
		if s.writer, err = s.connect(); err != nil {
			return -1, err
		}
	}
	if s.Shared() || s.cache.sessions == nil {
		s.cache = newCache()
	}
	next := s.tip
	tx := &Tx{store: s, conn: s.writer, cache: s.cache, tip: &next}
	shares := s.Shared() && tx.lock(batch, fresh)
	if fresh {
		tx.openLedger()
	}
	failed = -1
	for i := 0; i < len(batch) && err == nil && tx.err == nil; i++ {
		if shares {
			tx.within = batch[i].session
		}
		if err = tx.run(batch[i].fn); err != nil || tx.err != nil {
			failed = i
		}
	}
	if tx.within = nil; errors.Is(tx.err, errNotAlone) {
		err, tx.err = tx.err, nil
	}
	if err != nil {
		s.cache = cache{}
		tx.rollBack()
	} else {
		tx.seal()
		tx.commit()
	}
	if tx.err != nil || err != nil && fresh {
		// The next writer learns where the ledger ends: a failed commit may still
		// have reached the disk.
		s.dropWriter()
	}
	if tx.err != nil {
		return failed, tx.err
	}
	if err == nil {
		s.stamps = stampSQLite(s)
		s.advance(next)
		s.bells.ring(tx.rung...)
	}
	return failed, err
}

func (tx *Tx) rollBack() {
	if tx.posted = nil; tx.conn.begun {
		tx.conn.begun = false
		tx.control("ROLLBACK")
	}
}

func (s *Store) dropWriter() {
	s.writer.close()
	s.writer, s.cache = nil, cache{}
}

// Purge removes every trace of deleted data from the database's files.
func (s *Store) Purge() error {
	if s.Shared() { // calls go on meanwhile
		c, err := s.connect()
		if err != nil {
			return err
		}
		defer c.close()
		return s.dialect.purge(c.Conn)
	}
	s.writerSem <- struct{}{}
	defer func() { <-s.writerSem }()
	// An empty update connects the writer.
	if _, err := s.commit([]*job{{fn: func(*Tx) error { return nil }}}); err != nil {
		return s.explain(err)
	}
	defer func() { s.stamps = stampSQLite(s) }()
	return s.explain(s.dialect.purge(s.writer.Conn))
}
