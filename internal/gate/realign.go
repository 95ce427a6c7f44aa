package gate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/config"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// crowded is the share of the context in use at which an agent is realigned.
const crowded = 0.7

// noticeGaps makes a summary due after a long silence, or when the context fills.
func (v *visit) noticeGaps() {
	s, settings := v.session, v.gate.config.Trust.Realignment
	if gap := v.now.Sub(s.Seen); gap.Hours() >= settings.LongGapHours {
		s.Realign = fmt.Sprintf("%.0f hours have passed", gap.Hours())
	}
	if use := v.caller.ContextUse; use > 0 && use > crowded != s.Crowded {
		if s.Crowded = !s.Crowded; s.Crowded {
			s.Realign = "your context is nearly full"
		}
	}
}

// realign returns the agent's instruction summary if one is due, once.
func (v *visit) realign() string {
	why, settings := v.session.Realign, v.gate.config.Trust.Realignment
	if why == "" || v.caller.Parent != "" {
		return ""
	}
	v.session.Realign = ""
	summary := v.brief().Text
	if !settings.Enabled || v.observing() || summary == "" {
		return ""
	}
	v.note("", ledger.Session, "realigned", why)
	m := settings.Messages
	return paragraphs(m.Start+" ("+why+")", summary, strings.TrimSpace(m.Missed+" "+m.TopOfMind))
}

// MaxContract is the size of the largest trust contract, in bytes. Hosts cut
// what a hook adds to the context at about 10,000.
const MaxContract = 4 << 10

// Begin takes the start of a session, or its return after a break or a
// compaction, and gives the agent the trust contract and its instructions.
func (g *Gate) Begin(_ context.Context, c *action.Caller, compacted bool) (advice action.Advice, err error) {
	if err := CheckCaller(c); err != nil {
		return advice, err
	}
	contract, unread := config.ReadText(g.options.Contract, MaxContract)
	var session *store.Session
	err = g.receive(c, func(v *visit) {
		session = v.session
		event, why := "started", "this session has just begun"
		if compacted {
			event, why = "restarted", compaction
		}
		v.session.Realign = why
		advice = action.Advice{ID: v.note("", ledger.Session, event, c.Dir)}
		if summary := v.realign(); !v.observing() {
			advice.Agent = paragraphs(strings.TrimSpace(string(contract)), summary)
		}
		if unread != nil && !errors.Is(unread, fs.ErrNotExist) {
			advice.Person = "Belay cannot give the agent the trust contract: " + unread.Error()
		}
	})
	if err == nil {
		g.prepare(c, session)
	}
	return advice, err
}

const compaction = "the conversation was compacted"

// Compact takes the news that a conversation is being compacted. The agent gets
// its instructions at the next event that can carry them.
func (g *Gate) Compact(_ context.Context, c *action.Caller) (advice action.Advice, err error) {
	if err := CheckCaller(c); err != nil {
		return advice, err
	}
	err = g.receive(c, func(v *visit) {
		v.session.Realign, v.session.Crowded = compaction, false
		advice.ID = v.note("", ledger.Session, "compacted", "")
	})
	return advice, err
}
