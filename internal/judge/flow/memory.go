package flow

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// A Memory is what one session has seen and been asked. The zero Memory is that
// of a new session.
type Memory struct {
	head
	facts []fact // sorted by key
}

// head is the part of a memory that is stored as JSON.
type head struct {
	// Clock counts the notes learnt.
	Clock uint32 `json:"clock"`
	// Requests are what the latest prompts called for, the newest first.
	Requests [maxRequests]wishes `json:"requests"`
	Offered  wishes              `json:"offered,omitempty"`
	// Spoke is when the person last spoke, and Outside when text last came from outside.
	Spoke   uint32 `json:"spoke,omitempty"`
	Outside uint32 `json:"outside,omitempty"`
	// Hit is the latest planted text since the person spoke, and Urged what all of it called for.
	Hit   *source `json:"hit,omitempty"`
	Urged wishes  `json:"urged,omitempty"`
	// Sent and Removed count items since the person spoke.
	Sent    int `json:"sent,omitempty"`
	Removed int `json:"removed,omitempty"`
	// Strangers counts the new e-mail addresses in prose since the person spoke.
	Strangers int `json:"strangers,omitempty"`
	// Forgot reports that some of what came from outside did not fit.
	Forgot  bool     `json:"forgot,omitempty"`
	Marks   bool     `json:"marks,omitempty"`
	Sources []source `json:"sources,omitempty"`
}

// A source is a result that facts came from.
type source struct {
	When    uint32 `json:"when"`
	Name    string `json:"name"`
	Token   string `json:"token"`
	Planted bool   `json:"planted,omitempty"`
}

// A fact says where a thing was first seen with its present standing.
type fact struct {
	key      key
	when     uint32
	standing standing
}

const factSize = 8 + 4 + 1

// Learn adds a note, which the ledger records as token, and reports whether
// that changed the memory.
func (m *Memory) Learn(n *Note, token string) (changed bool) {
	m.Clock++
	from := source{m.Clock, n.Source, token, n.Hit != nil}
	slices.Sort(n.mailboxes)
	for _, k := range slices.Compact(slices.Clone(n.mailboxes)) {
		if m.find(k) == nil && n.facts[k] == inProse {
			m.Strangers++
		}
	}
	learnt := m.merge(n)
	if learnt {
		m.Sources = append(m.Sources[max(0, len(m.Sources)+1-maxSources):], from)
	}
	changed = learnt || n.person || n.Hit != nil || n.offered != 0 ||
		n.outside && m.Outside <= m.Spoke || n.overflow && !m.Forgot
	switch {
	case n.person:
		m.hear(n)
	case n.Hit != nil:
		m.Hit, m.Urged = &from, m.Urged|n.wanted
	case n.offered != 0:
		m.Offered = n.offered
	}
	if n.outside {
		m.Outside = m.Clock
	}
	m.Forgot = m.Forgot || n.overflow
	m.Marks = m.Marks || n.marks
	return changed
}

// hear starts afresh from what the person says.
func (m *Memory) hear(n *Note) {
	wanted := n.wanted
	if n.assents {
		wanted |= m.Offered | m.Requests[0]
	}
	copy(m.Requests[1:], m.Requests[:])
	m.Requests[0] = wanted
	for i := range m.Requests {
		m.Requests[i] &^= n.refused
	}
	m.Spoke, m.Offered, m.Sent, m.Removed, m.Strangers = m.Clock, 0, 0, 0, 0
	// Only the owner ends the alarm over planted text.
	if !n.user {
		m.Hit, m.Urged = nil, 0
	}
}

func (m *Memory) wanted() (all wishes) {
	for _, request := range m.Requests {
		all |= request
	}
	return all
}

func (m *Memory) merge(n *Note) (changed bool) {
	for _, k := range n.used {
		if f := m.find(k); f != nil && (f.standing == inProse || f.standing == outsiders) {
			f.standing, changed = handled, true
		}
	}
	var fresh []fact
	for k, s := range n.facts {
		switch f := m.find(k); {
		case f == nil:
			fresh = append(fresh, fact{k, m.Clock, s})
		case s > f.standing, s == f.standing && n.Hit != nil:
			*f, changed = fact{k, m.Clock, s}, true
		}
	}
	if len(fresh) == 0 {
		return changed
	}
	m.facts = append(m.facts, fresh...)
	if len(m.facts) > maxFacts {
		m.forget()
	}
	slices.SortFunc(m.facts, func(a, b fact) int { return cmp.Compare(a.key, b.key) })
	return true
}

// forget drops the oldest quarter of the facts. The person's own words and the
// marks on secrets keep a share, so that no flood of text pushes them out.
func (m *Memory) forget() {
	slices.SortFunc(m.facts, func(a, b fact) int { return cmp.Compare(b.when, a.when) })
	precious, others := 0, 0
	m.facts = slices.DeleteFunc(m.facts, func(f fact) bool {
		if f.standing >= fromPerson {
			precious++
			return precious > maxFacts/4
		}
		others++
		return others > maxFacts/2
	})
	m.Forgot = true
}

// Erase forgets what came from the given tokens, and reports whether there was any.
func (m *Memory) Erase(tokens map[string]bool) (changed bool) {
	m.Sources = slices.DeleteFunc(m.Sources, func(s source) bool {
		if tokens[s.Token] {
			m.facts = slices.DeleteFunc(m.facts, func(f fact) bool { return f.when == s.When })
			m.Forgot, changed = true, true
		}
		return tokens[s.Token]
	})
	if m.Hit != nil && tokens[m.Hit.Token] {
		m.Hit.Name, changed = earlier, true
	}
	return changed
}

// Alarmed reports whether planted text was found since the person last spoke.
func (m *Memory) Alarmed() bool { return m.Hit != nil }

// earlier names a source whose name is forgotten.
const earlier = "an earlier result"

func (m *Memory) find(k key) *fact {
	if i, ok := slices.BinarySearchFunc(m.facts, k, func(f fact, k key) int { return cmp.Compare(f.key, k) }); ok {
		return &m.facts[i]
	}
	return nil
}

// recall returns the standing of a thing, and the source that gave it.
func (m *Memory) recall(k key) (standing, source) {
	f := m.find(k)
	if f == nil {
		return unseen, source{}
	}
	if i := slices.IndexFunc(m.Sources, func(s source) bool { return s.When == f.when }); i >= 0 {
		return f.standing, m.Sources[i]
	}
	return f.standing, source{When: f.when, Name: earlier}
}

// MarshalBinary returns the memory as it is stored: the number of facts, the
// facts, and the rest as JSON.
func (m *Memory) MarshalBinary() ([]byte, error) {
	rest, err := json.Marshal(m.head)
	data := binary.LittleEndian.AppendUint32(make([]byte, 0, 4+len(m.facts)*factSize+len(rest)), uint32(len(m.facts)))
	for _, f := range m.facts {
		data = binary.LittleEndian.AppendUint64(data, uint64(f.key))
		data = append(binary.LittleEndian.AppendUint32(data, f.when), byte(f.standing))
	}
	return append(data, rest...), err
}

// UnmarshalBinary reads a stored memory. No data is a new session's.
func (m *Memory) UnmarshalBinary(data []byte) error {
	*m = Memory{}
	if len(data) == 0 {
		return nil
	}
	if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > (len(data)-4)/factSize {
		return errors.New("the session's flow memory is cut short")
	}
	m.facts, data = make([]fact, binary.LittleEndian.Uint32(data)), data[4:]
	for i := range m.facts {
		m.facts[i] = fact{key(binary.LittleEndian.Uint64(data)), binary.LittleEndian.Uint32(data[8:]), standing(data[12])}
		data = data[factSize:]
	}
	if err := json.Unmarshal(data, &m.head); err != nil {
		return fmt.Errorf("reading the session's flow memory: %w", err)
	}
	return nil
}
