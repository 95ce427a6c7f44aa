package hook

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"
)

// Bounds on a memory. It holds at least the latest maxNotes notes.
const (
	maxNotes = 1024
	maxNote  = 16 << 10 // bytes
)

// A memory joins events that a host reports apart. It lasts as long as the
// daemon, so nothing may rest on it that is unsafe to forget.
type memory struct {
	mu           sync.Mutex
	newer, older map[topic]string
}

// A topic is what a note is about.
type topic [sha256.Size]byte

// topic returns a topic within the event's conversation.
func (e *event) topic(parts ...string) (t topic) {
	h := sha256.New()
	for _, part := range append([]string{e.Session}, parts...) {
		fmt.Fprint(h, len(part), ":", part)
	}
	h.Sum(t[:0])
	return t
}

// change replaces a note with what edit makes of it, and returns the old one.
// An empty note is no note.
func (m *memory) change(t topic, edit func(old string) string) (old string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if old = m.newer[t]; old == "" {
		old = m.older[t]
	}
	delete(m.newer, t)
	delete(m.older, t)
	if note := edit(old); note != "" {
		if m.newer == nil || len(m.newer) == maxNotes {
			m.older, m.newer = m.newer, map[topic]string{}
		}
		if len(note) > maxNote {
			note = strings.Clone(note[len(note)-maxNote:])
		}
		m.newer[t] = note
	}
	return old
}

func (m *memory) put(t topic, note string) { m.change(t, func(string) string { return note }) }

func (m *memory) get(t topic) string { return m.change(t, func(old string) string { return old }) }

func (m *memory) take(t topic) string { return m.change(t, func(string) string { return "" }) }

// postpone keeps text for the agent that the reply to this event cannot carry.
func (e *event) postpone(text string) {
	if text != "" {
		e.memory.change(e.topic("for the agent"), func(old string) string { return paragraphs(old, text) })
	}
}

// withPostponed returns text for the agent, after all that has waited for a
// reply that can carry it.
func (e *event) withPostponed(text string) string {
	return paragraphs(e.memory.take(e.topic("for the agent")), text)
}

func paragraphs(first, second string) string { return strings.TrimSpace(first + "\n\n" + second) }
