package gate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// A Brief is an agent's instruction summary.
type Brief struct {
	Agent   string `json:"agent"`
	Session string `json:"session"`
	// Requests are the person's first message and their latest.
	Requests []string `json:"requests"`
	Orders   []Order  `json:"orders"`
	Pending  []Ask    `json:"pending"`
	// Done lists the latest calls that changed something.
	Done []string `json:"done"`
	// Text is all of it, for the agent to read.
	Text string `json:"text"`
}

// Bounds on a summary, so that it fits what a host lets a hook add.
const (
	briefItems   = 8
	briefLine    = 160
	briefRequest = 600
	briefReach   = 5000 // tokens looked through for what was done
)

func (v *visit) brief() Brief {
	s := v.session
	b := Brief{Agent: v.agent.Name, Session: s.Name, Requests: []string{}, Orders: []Order{}, Pending: []Ask{}, Done: v.done()}
	var ordered, waiting, approved []string
	for _, id := range s.Said {
		if t, err := v.Token(id); err == nil && t.Body != nil {
			b.Requests = append(b.Requests, action.Clip(t.Body.Content.Text, briefRequest))
		}
	}
	if stop, ok := v.stopped(&action.Call{}); ok {
		ordered = append(ordered, stop.Loss)
	}
	for _, d := range only(store.Order, v.directives) {
		o := v.describeOrder(d)
		b.Orders, ordered = append(b.Orders, o), append(ordered, action.Clip(o.Rule+" (“"+o.Words+"”)", briefLine))
	}
	for _, a := range v.ApprovalsIn(s.ID) {
		line := a.ID() + " " + action.Clip(a.Call, briefLine)
		switch {
		case v.now.Sub(a.Asked) > askLife:
		case a.Approved != "":
			approved = append(approved, line)
		default:
			b.Pending, waiting = append(b.Pending, v.askOf(a)), append(waiting, line)
		}
	}
	b.Text = paragraphs(
		section("The person asked, first to latest", b.Requests),
		section("Standing orders, which only the person can lift", ordered),
		section("Asked about and NOT approved", waiting),
		section("Approved, to be repeated unchanged", approved),
		section("Done so far", b.Done),
	)
	return b
}

func section(title string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	text := title + ":"
	if more := len(items) - briefItems; more > 0 {
		text, items = fmt.Sprintf("%s (%d earlier ones left out):", title, more), items[more:]
	}
	for _, item := range items {
		text += "\n- " + action.Printable(item)
	}
	return text
}

// done returns the session's latest changes, oldest first.
func (v *visit) done() []string {
	done := []string{}
	if v.now.Equal(v.session.Started) {
		return done
	}
	info, _ := v.Ledger()
	filter := store.Filter{
		From:  max(v.IndexAt(v.session.Started.Add(-time.Second)), info.Size-briefReach),
		Actor: v.agent.ID, Session: v.session.Name, Types: []ledger.Type{ledger.Outcome},
	}
	for index, r := range v.Find(filter, true) {
		if t := r.Inspect("", index); t.Body != nil && len(t.Body.Content.Effects) > 0 {
			c := t.Body.Content
			line, _, _ := strings.Cut(c.Text, "\n")
			if done = append(done, fmt.Sprintf("%s: %s (%s)", c.Tool, line, c.Event)); len(done) == briefItems {
				break
			}
		}
	}
	slices.Reverse(done)
	return done
}

// Brief returns the instruction summary of the latest conversation: the named
// agent's, or else the one in the project that holds dir, or else anyone's.
func (g *Gate) Brief(agent, dir string) (b Brief, err error) {
	err = g.view(func(v *visit) error {
		scope, err := v.scopeOf(agent)
		if err != nil {
			return err
		}
		scopes := []store.Scope{scope}
		if agent == "" && dir != "" {
			scopes = []store.Scope{store.ProjectScope(projectAt(dir).Root), scope}
		}
		sessions := v.Sessions(v.now.Add(-idleSession))
		for _, scope := range scopes {
			for _, s := range sessions {
				if v.encloses(scope, store.SessionScope(s.ID)) {
					v.session, v.agent, v.directives = s, v.Agent(s.Agent), v.Binding(s)
					b = v.brief()
					return nil
				}
			}
		}
		return fmt.Errorf("conversation %w: Belay has seen none lately", store.ErrNotFound)
	})
	return b, err
}

// BriefOf returns the instruction summary of a caller's own conversation.
func (g *Gate) BriefOf(c *action.Caller) (Brief, error) {
	if err := CheckCaller(c); err != nil {
		return Brief{}, err
	}
	return read(g, func(v *visit) Brief {
		v.meet(c)
		return v.brief()
	})
}
