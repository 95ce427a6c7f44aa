package gate

import (
	"bytes"
	"cmp"
	"errors"
	"hash/crc32"
	"iter"
	"maps"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// An outline remembers where the notable tokens are in the chapters that reports
// have read lately, so that a report's cost follows what it shows. Reports fill
// it, and calls never touch it. It is only in memory, and holds no token's text.
type outline struct {
	mu       sync.Mutex
	chapters map[int64]*chapter
	// seen is when each host had last sent an event, when the ledger had looked tokens.
	seen   map[string]time.Time
	looked int64
}

const (
	chapterSize = 1024 // tokens
	// maxChapters is room for a report's reach, twice.
	maxChapters = 2 * reportReach / chapterSize
)

// A chapter lists the gists of its first size tokens by topic, oldest first.
type chapter struct {
	first, size int64
	gists       [topics][]gist
}

// A topic is a kind of token that a report lists or counts.
type topic int

const (
	callTopic  topic = iota // decisions, but for probes
	heldTopic               // those of them that asked or denied, or would have, and the person's yeses
	trustTopic              // changes of trust
	modelTopic              // requests to models, as they were served or held
	topics
)

// A gist is what reports select and count a token by.
type gist struct {
	offset uint16
	// given and meant are a decision's answer, and what it would have been were
	// Belay not observing. A yes has neither.
	given, meant uint8
	// about is a hash: of the call that was held or approved, or else of the actor.
	about uint32
}

func hashOf[T string | []byte](text T) uint32 { return crc32.ChecksumIEEE([]byte(text)) }

// member returns what follows an opening in canonical JSON, to the end of that
// string. No text can spell an opening, as its quotes would be escaped.
func member(doc []byte, opening string) []byte {
	_, value, _ := bytes.Cut(doc, []byte(opening))
	value, _, _ = bytes.Cut(value, []byte(`"`))
	return value
}

func isProbe(r ledger.Record) bool { return bytes.Contains(r.Body, []byte(`"mode":"`+Probing+`"`)) }

// file adds a token to a chapter. It decodes only those that hold a call up or let it go.
func (v *visit) file(c *chapter, index int64, r ledger.Record) {
	g := gist{offset: uint16(index - c.first), about: hashOf(member(r.Head, `"actor":"`))}
	add := func(t topic, applies bool) {
		if applies {
			c.gists[t] = append(c.gists[t], g)
		}
	}
	kind := ledger.Type(member(r.Head, `"type":"`))
	add(trustTopic, kind == ledger.Trust)
	add(modelTopic, kind == ledger.Outcome && bytes.Contains(r.Body, []byte(`"usage":{`)))
	if kind == ledger.Approval && string(member(r.Body, `"event":"`)) == "approved" {
		ask, err := v.Token(string(member(r.Body, `"tokens":["`)))
		g.about = heldCall(ask)
		add(heldTopic, err == nil)
	}
	if kind != ledger.Decision || isProbe(r) {
		return
	}
	given := answerNamed(member(r.Head, `"verdict":"`))
	g.given, g.meant = uint8(given), uint8(max(given, answerNamed(member(r.Body, `"would":"`))))
	if !given.Proceeds() {
		t, _ := r.Token() // a report that shows it marks it as damaged
		g.about = heldCall(t)
		add(modelTopic, t.Body != nil && t.Body.Content.Tool == modelTool)
	}
	add(callTopic, true)
	add(heldTopic, action.Answer(g.meant) >= action.Ask)
}

// answerNamed returns the invalid answer for anything but an answer's name.
func answerNamed(name []byte) (answer action.Answer) {
	if len(name) > 0 {
		_ = answer.UnmarshalText(name)
	}
	return answer
}

// heldCall is the same for each time that one call was given one answer.
func heldCall(t ledger.Token) uint32 {
	return hashOf(t.Verdict + cmp.Or(cmp.Or(t.Body, &ledger.Body{}).Content.Digest, t.ID))
}

// report is view for a function that reads the outline. Reports take turns, and
// so leave a reader free for calls.
func (g *Gate) report(fn func(*visit) error) error {
	g.outline.mu.Lock()
	defer g.outline.mu.Unlock()
	err := g.view(fn)
	if err != nil && !errors.Is(err, store.ErrNotFound) && !errors.Is(err, store.ErrBadQuery) {
		g.outline.chapters, g.outline.seen = nil, nil // a read that failed may have left gaps
	}
	return err
}

// ReadAhead fills the outline for reports that are about to be asked for. It reads
// a chapter at a time, newest first, so that none of them waits for the rest.
func (g *Gate) ReadAhead() {
	info, err := store.Read(g.store, func(tx *store.Tx) store.LedgerInfo {
		info, _ := tx.Ledger()
		return info
	})
	// A report that needs what cannot be read will say why.
	for end := info.Size; err == nil && end > max(info.Size-reportReach, 0); {
		err = g.report(func(v *visit) error {
			end = v.chapterBefore(end).first
			return nil
		})
	}
}

func (o *outline) clear() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.chapters = nil
}

// chapterBefore returns the chapter of the token before an index, read at least that far.
func (v *visit) chapterBefore(end int64) *chapter {
	o, first := &v.gate.outline, (end-1)/chapterSize*chapterSize
	c := o.chapters[first]
	if c == nil {
		if len(o.chapters) == maxChapters {
			delete(o.chapters, slices.Min(slices.Collect(maps.Keys(o.chapters))))
		} else if o.chapters == nil {
			o.chapters = map[int64]*chapter{}
		}
		c = &chapter{first: first}
		o.chapters[first] = c
	}
	if first+c.size >= end {
		return c
	}
	// All are read first, as filing one may look up another.
	records := maps.Collect(v.Records(first+c.size, end))
	for ; first+c.size < end; c.size++ {
		v.file(c, first+c.size, records[first+c.size])
	}
	return c
}

// stretches yields a topic's gists from index from up to, not including, to: those of
// one chapter at a time, the newest chapter first, with the index at which it begins.
func (v *visit) stretches(t topic, from, to int64) iter.Seq2[int64, []gist] {
	return func(yield func(int64, []gist) bool) {
		for end := to; end > max(from, 0); {
			c := v.chapterBefore(end)
			place := func(index int64) int {
				return sort.Search(len(c.gists[t]), func(i int) bool { return c.first+int64(c.gists[t][i].offset) >= index })
			}
			if !yield(c.first, c.gists[t][place(from):place(end)]) {
				return
			}
			end = c.first
		}
	}
}

// gists yields the same one by one, newest first, with their indexes.
func (v *visit) gists(t topic, from, to int64) iter.Seq2[int64, gist] {
	return func(yield func(int64, gist) bool) {
		for first, run := range v.stretches(t, from, to) {
			for _, g := range slices.Backward(run) {
				if !yield(first+int64(g.offset), g) {
					return
				}
			}
		}
	}
}

// lastSeen returns when each host last sent an event. Soon after another report
// it reads the tokens since then, which are fewer than the sessions, unless
// other daemons share those.
func (v *visit) lastSeen(size int64) map[string]time.Time {
	o, idle := &v.gate.outline, v.now.Add(-idleSession)
	if o.seen == nil || size-o.looked > chapterSize || v.gate.store.Shared() {
		o.seen, o.looked = map[string]time.Time{}, size
		for _, session := range slices.Backward(v.Sessions(idle)) {
			o.seen[session.Host] = session.Seen
		}
	}
	for _, r := range v.Records(o.looked, size) {
		host, _, _ := bytes.Cut(member(r.Body, `"actor":"jis:`), []byte(":"))
		at, err := time.Parse(time.RFC3339, string(member(r.Head, `"time":"`)))
		if actor := string(member(r.Head, `"actor":"`)); err == nil && len(host) > 0 && actor != ledger.Owner && actor != ledger.Belay && !isProbe(r) {
			o.seen[string(host)] = at
		}
	}
	o.looked = size
	maps.DeleteFunc(o.seen, func(_ string, at time.Time) bool { return at.Before(idle) })
	return maps.Clone(o.seen)
}
