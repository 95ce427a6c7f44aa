package store

import (
	"time"
	"unicode"

	"github.com/belay-dev/belay/internal/action"
)

// A Session is one conversation, with its sub-agents.
type Session struct {
	// ID is a keyed digest of the host, the agent's name and the host's own id.
	ID string `json:"id"`
	// Part is set on a sub-agent's session, which is nothing but a part of the
	// conversation with that id.
	Part string `json:"part,omitempty"`

	// Name is the host's own id for it.
	Name    string         `json:"name"`
	Host    string         `json:"host"`
	Agent   string         `json:"agent"`
	Project action.Project `json:"project"`
	Started time.Time      `json:"started"`
	// Seen is when it was last active, to within a minute.
	Seen time.Time `json:"seen"`

	// Prompt is the token of the message that began the turn.
	Prompt string `json:"prompt,omitempty"`
	// Request is the start of what the person last asked for, and Spoke when.
	Request string    `json:"request,omitempty"`
	Spoke   time.Time `json:"spoke,omitzero"`
	// Said lists the tokens of the person's first message and their latest few.
	Said []string `json:"said,omitempty"`
	// Requested lists the ops that their last message called for.
	Requested []action.Op `json:"requested,omitempty"`

	// Killed is the token of the call for which the Swan protocol ended it.
	Killed string `json:"killed,omitempty"`
	// Doubt is the token of a message in which the person may have said to stop.
	Doubt string `json:"doubt,omitempty"`
	// Missed is the token which says that a message or a result went unrecorded,
	// until the person next approves a call.
	Missed string `json:"missed,omitempty"`

	// Alarmed reports that planted text was found since the person last spoke.
	Alarmed bool `json:"alarmed,omitempty"`

	// Looping reports that its next call could start another round of a loop.
	Looping bool `json:"looping,omitempty"`

	// Realign says why the agent is due its instruction summary, if it is.
	Realign string `json:"realign,omitempty"`
	// Crowded reports that its context was last seen nearly full.
	Crowded bool `json:"crowded,omitempty"`
	// SentBack reports that this turn has been sent back once for a claim.
	SentBack bool `json:"sent_back,omitempty"`
	// Worked reports that something was changed since the last reward for
	// verified work.
	Worked bool `json:"worked,omitempty"`
	// Faulted reports that its agent has been penalised since that reward.
	Faulted bool `json:"faulted,omitempty"`
}

// Session returns the session with the given id, or nil.
func (tx *Tx) Session(id string) *Session {
	return tx.cache.sessions.get(id, func() *Session { return one[Session](tx, `SELECT doc FROM sessions WHERE id = $1`, id) }).Clone()
}

// Sessions returns the sessions seen since a time, latest first.
func (tx *Tx) Sessions(since time.Time) []*Session {
	return list[Session](tx, `SELECT doc FROM sessions WHERE seen >= $1 ORDER BY seen DESC`, since.UnixMicro())
}

// PutSession adds or replaces a session.
func (tx *Tx) PutSession(s *Session) {
	if s.Part == "" {
		tx.claim(s.Agent)
	}
	tx.cache.sessions.put(s.ID, s.Clone())
	tx.exec(`INSERT INTO sessions VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET seen = $2, doc = $3`, s.ID, s.Seen.UnixMicro(), tx.doc(s))
}

// Note returns what a session has noted under a name, or nil.
func (tx *Tx) Note(session, name string) (value []byte) {
	tx.scan([]any{&value}, `SELECT value FROM notes WHERE session = $1 AND name = $2`, session, name)
	return value
}

// Notes returns those of a session's notes whose names start with a prefix.
func (tx *Tx) Notes(session, prefix string) map[string][]byte {
	notes := map[string][]byte{}
	for row := range tx.rows(`SELECT name, value FROM notes WHERE session = $1 AND name >= $2 AND name < $3`, session, prefix, prefix+string(unicode.MaxRune)) {
		var (
			name  string
			value []byte
		)
		if tx.ok(row.Scan(&name, &value)) {
			notes[name] = value
		}
	}
	return notes
}

// AddNotes is AddNote for many, without a round trip for each.
func (tx *Tx) AddNotes(session string, notes map[string]string) {
	for name, value := range notes {
		tx.exec(`INSERT INTO notes VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, session, name, []byte(value))
	}
}

// PutNote adds or replaces a note, which must not be empty.
func (tx *Tx) PutNote(session, name string, value []byte) {
	tx.exec(`INSERT INTO notes VALUES ($1, $2, $3) ON CONFLICT (session, name) DO UPDATE SET value = $3`, session, name, value)
}

// AddNote adds a note unless there is one by that name, and reports whether it did.
func (tx *Tx) AddNote(session, name string, value []byte) bool {
	return tx.scan([]any{new(string)}, `INSERT INTO notes VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING name`, session, name, value)
}

// A Call is a call that may be running: it was passed or asked about, and its
// result has not come.
type Call struct {
	// Token records its verdict.
	Token string `json:"token"`
	// Digest is a keyed digest of the call.
	Digest string `json:"digest"`
	// Asked reports that the verdict was ask, so that a result means that the
	// person said yes. Approved reports that they had already done so.
	Asked    bool `json:"asked,omitempty"`
	Approved bool `json:"approved,omitempty"`
	// Shared reports that another call was running under the same id.
	Shared bool `json:"shared,omitempty"`
	// Touches are the notes to add to the session once it has run.
	Touches map[string]string `json:"touches,omitempty"`
}

// PutCall notes a call under the host's id for it.
func (tx *Tx) PutCall(session, id string, c *Call) {
	tx.exec(`INSERT INTO calls VALUES ($1, $2, $3) ON CONFLICT (session, id) DO UPDATE SET doc = $3`, session, id, tx.doc(c))
}

// Call returns a call, or nil.
func (tx *Tx) Call(session, id string) *Call {
	return one[Call](tx, `SELECT doc FROM calls WHERE session = $1 AND id = $2`, session, id)
}

// TakeCall removes and returns a call, or nil.
func (tx *Tx) TakeCall(session, id string) *Call {
	return one[Call](tx, `DELETE FROM calls WHERE session = $1 AND id = $2 RETURNING doc`, session, id)
}

// Expire forgets the working memory of the sessions last seen before a time.
// The sessions stay, with any stop or order that binds them.
func (tx *Tx) Expire(before time.Time) {
	const idle = ` WHERE session IN (SELECT id FROM sessions WHERE seen < $1)`
	for _, table := range []string{"notes", "calls", "approvals"} {
		tx.exec(`DELETE FROM `+table+idle, before.UnixMicro())
	}
}
