package store

import "fmt"

// Every call glances at its token and its session before it is judged. In a team
// each would cost a round trip, so those that wait for a connection travel
// together, and equal ones are asked once. No answer is older than its question.

// A glance is a query that waits for a connection.
type glance struct {
	*statement
	err  error
	done chan struct{}
}

func (s *Store) glanceShared(fn func(*Tx) error) error {
	tx := &Tx{store: s, conn: new(conn), glancing: true}
	if err := tx.run(fn); tx.err == nil {
		return err
	}
	return tx.err
}

// ask returns once a query has its rows. Whoever gets a connection asks for all who wait.
func (s *Store) ask(query *statement) error {
	g := &glance{statement: query, done: make(chan struct{})}
	s.mu.Lock()
	s.glances = append(s.glances, g)
	s.mu.Unlock()
	select {
	case <-g.done:
	case c := <-s.readers:
		s.askAll(c)
		<-g.done
	}
	return g.err
}

func (s *Store) askAll(c *conn) {
	s.mu.Lock()
	waiting := s.glances
	s.glances = nil
	s.mu.Unlock()
	answers := make([]*statement, len(waiting))
	err := s.read(s.readers, c, func(tx *Tx) error {
		asked := map[string]*statement{}
		for i, g := range waiting {
			key := fmt.Sprintf("%s%#v", g.query, g.args)
			if asked[key] == nil {
				asked[key] = tx.post(g.query, g.args...)
			}
			answers[i] = asked[key]
		}
		tx.send()
		return nil
	})
	for i, g := range waiting {
		if g.err = err; err == nil {
			g.rows = answers[i].rows
		}
		close(g.done)
	}
}
