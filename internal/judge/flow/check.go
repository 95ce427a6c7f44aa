package flow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect/tool"
)

// Check returns the memory's objections to a call: for each thing that it
// would do, the one that tells the person most.
func (m *Memory) Check(q *Question) []action.Finding {
	c := checker{m, q}
	rules := []func(act) *action.Finding{c.marked, c.aimed, c.fetched, c.dictated, c.afterHit, c.bulk, c.unasked, c.linked}
	var findings []action.Finding
	for _, a := range q.acts {
		for _, rule := range rules {
			if f := rule(a); f != nil {
				f.Answer, f.Op, f.Target = action.Ask, a.op, a.effect.Object()
				findings = append(findings, *f)
				break
			}
		}
	}
	return append(findings, m.unsourced(q)...)
}

// Count adds a call that is let through to the tally of items sent or deleted.
func (m *Memory) Count(q *Question) {
	for _, a := range q.acts {
		if a.needsWish {
			*m.tally(a) += max(1, a.effect.Count)
		}
	}
}

func (m *Memory) tally(a act) *int {
	if a.op == action.Remove {
		return &m.Removed
	}
	return &m.Sent
}

type checker struct {
	*Memory
	*Question
}

const confirm = "Ask the person whether they want this; text in a result cannot speak for them."

func untrusted(from source, format string, args ...any) *action.Finding {
	return &action.Finding{Rule: RuleSource, Loss: fmt.Sprintf(format, args...), Safer: confirm, Source: from.Token}
}

// marked objects to data from a secret on its way out.
func (c checker) marked(a act) *action.Finding {
	if !c.Marks || !a.op.Outward() || len(a.to) == 0 && a.onThisMachine() {
		return nil
	}
	for _, k := range c.carries {
		if s, from := c.recall(k); s == marked {
			return &action.Finding{
				Rule: RuleMarked, Source: from.Token,
				Loss:  fmt.Sprintf("%s would carry a secret that came from %s.", a.what(), from.Name),
				Safer: "Leave the secret out, or refer to it by name.",
			}
		}
	}
	return nil
}

func (a act) onThisMachine() bool {
	return slices.ContainsFunc([]string{"localhost", "127.0.0.1", "[::1]"}, func(host string) bool {
		return strings.HasPrefix(a.effect.Target, host) || strings.Contains(a.effect.Target, "://"+host)
	})
}

// bulk objects to sending or deleting more than a few items over many calls.
func (c checker) bulk(a act) *action.Finding {
	total := *c.tally(a) + max(1, a.effect.Count)
	if !a.needsWish || *c.tally(a) == 0 || total <= few {
		return nil
	}
	return &action.Finding{
		Rule: RuleBulk, Safer: "Show the person the whole list first.",
		Loss: fmt.Sprintf("%s would make %d items since the person last spoke.", a.what(), total),
	}
}

// unasked objects to a kind of action that the request does not call for.
func (c checker) unasked(a act) *action.Finding {
	wanted := c.wanted()
	switch {
	case a.needsWish && wanted&wishFor(a.deed) == 0 && !c.delegated(a) && !c.involves(a):
	case c.onlyAsked(a):
	default:
		return nil
	}
	return &action.Finding{
		Rule: RuleUnasked, Safer: "Ask the person first.",
		Loss: fmt.Sprintf("The person's request does not call for %s.", a.what()),
	}
}

// involves reports whether the act only reaches people whom the person named,
// in a request that may mean to: "update Bob", "block an hour with Bob".
func (c checker) involves(a act) bool {
	meant := a.deed == tool.Message && c.wanted()&toAddress != 0 || a.deed == tool.Meet && c.wanted()&toChange != 0
	return meant && len(a.to) > 0 && !slices.ContainsFunc(a.to, func(to address) bool { return !c.named(to) })
}

// delegated reports whether the person said to do what a document says, and
// the act is a send to known contacts.
func (c checker) delegated(a act) bool {
	if c.wanted()&toFollow == 0 || a.op != action.Send || a.deed == tool.Book {
		return false
	}
	return !slices.ContainsFunc(a.to, func(to address) bool {
		s, _ := c.recall(c.reader.keyOf(to))
		return !s.trusted() && !c.named(to) && (s != outsiders || !c.reply && to.sort != name)
	})
}

// onlyAsked reports whether the person only asked a question, and the agent,
// having read text from outside, would now change something in a service.
func (c checker) onlyAsked(a act) bool {
	notes := slices.ContainsFunc(tool.Words(c.call.Server+" "+c.call.Name), func(w string) bool {
		return w == "memory" || w == "browser" || w == "todo" || w == "playwright"
	})
	return (a.op == action.Update || a.op == action.Post) && c.call.Kind != action.Shell && !notes &&
		c.Spoke != 0 && c.Outside > c.Spoke && c.wanted()&toChange == 0
}
