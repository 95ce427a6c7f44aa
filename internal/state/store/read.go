package store

// View runs fn on the state as it stands at one moment. fn must not call View.
func (s *Store) View(fn func(*Tx) error) error {
	return s.read(s.readers, <-s.readers, func(tx *Tx) error {
		defer tx.control("COMMIT")
		if tx.control(s.dialect.snapshot); tx.err != nil {
			return nil
		}
		return tx.run(fn)
	})
}

// read runs fn on a connection that was taken from a pool, and hands it back.
func (s *Store) read(pool chan *conn, c *conn, fn func(*Tx) error) (err error) {
	defer func() { pool <- c }()
	for {
		if err := s.link.check(); err != nil {
			return err
		}
		fresh := c == nil
		if fresh {
			if c, err = s.connect(); err != nil {
				return s.explain(err)
			}
		}
		tx := &Tx{store: s, conn: c}
		if err = fn(tx); tx.err == nil {
			return err
		}
		c.close()
		// An idle connection may have been ended long ago.
		if c = nil; fresh || tx.answered || !mayRetry(tx.err) {
			return s.explain(tx.err)
		}
	}
}

// Glance is View for a quick look on the way of a call. Each of its queries sees a
// moment of its own.
func (s *Store) Glance(fn func(*Tx) error) error {
	if s.Shared() {
		return s.glanceShared(fn)
	}
	return s.read(s.lookers, <-s.lookers, func(tx *Tx) error { return tx.run(fn) })
}

// Read returns what fn reads from the state as it stands at one moment.
func Read[T any](s *Store, fn func(*Tx) T) (value T, err error) {
	err = s.View(func(tx *Tx) error {
		value = fn(tx)
		return nil
	})
	return value, err
}
