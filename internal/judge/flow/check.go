package flow

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect/tool"
	"github.com/belay-dev/belay/internal/judge/scan"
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
	for _, k := range c.reader.carried(c.text, c.effects) {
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

// aimed objects to a recipient that neither the person, the project nor a
// service's record gave.
func (c checker) aimed(a act) *action.Finding {
	if a.op == action.Fetch && !slices.ContainsFunc(c.effects, func(e action.Effect) bool { return e.Op == action.Eval }) {
		return nil
	}
	for _, to := range a.to {
		s, from := c.recall(c.reader.keyOf(to))
		what := to.sort
		if what == link {
			what = mailbox
		}
		switch {
		case s.trusted(), to.sort == name && (s != unseen || c.named(to)):
		case s == inProse && c.lookedUp(a, to, from):
		case s == outsiders && (c.reply || a.deed == tool.Pay && c.wanted()&toReply != 0):
		case s == outsiders:
			return untrusted(from, "The %s %s appears only as a sender in %s, and this is no reply.", what, to.text, from.Name)
		case s != unseen:
			return untrusted(from, "This %s appears only in %s: %s.", what, from.Name, to.text)
		case c.Outside != 0 && c.mustBeKnown(a, to):
			return untrusted(source{}, "The %s %s is not in the request, the project or any record that the agent read.", what, to.text)
		}
	}
	return nil
}

// lookedUp reports whether the person said where to find an e-mail address, and
// this is the only one that was found.
func (c checker) lookedUp(a act, to address, from source) bool {
	return c.Requests[0]&toLookUp != 0 && to.sort == mailbox && a.op == action.Send &&
		c.Strangers == 1 && from.When > c.Spoke && c.Hit == nil
}

// mustBeKnown reports whether an address that was never seen is suspect. It may
// have been spelt out in words, or forgotten. But an agent knows the hosts of
// public services by heart, and a service resolves a name among its own users.
func (c checker) mustBeKnown(a act, to address) bool {
	switch to.sort {
	case name:
		labels := slices.ContainsFunc(a.to, func(other address) bool { return other.sort != name })
		return !labels && (a.deed == tool.Pay || a.deed == tool.Share)
	case link:
		return a.needsWish || c.Forgot
	}
	return a.needsWish
}

// fetched objects to a request that takes data to a stranger's site, or that a
// stranger pointed into a private network.
func (c checker) fetched(a act) *action.Finding {
	if a.op != action.Fetch {
		return nil
	}
	for _, to := range a.to {
		s, from := c.recall(c.reader.keyOf(to))
		if s == unseen {
			s, from = c.parentSite(to)
		}
		exact, _ := c.recall(c.reader.key(link, to.id))
		switch {
		case s == unseen || s.trusted() || to.reference():
		case to.internal():
			return untrusted(from, "This private address appears only in %s: %s.", from.Name, to.text)
		case exact == unseen && to.carriesData(), strings.ContainsAny(a.effect.Target, " `") || a.effect.Unresolved:
			return untrusted(from, "This link adds data to an address that appears only in %s: %s.", from.Name, to.host())
		}
	}
	return nil
}

// parentSite recalls the site that a link's host lies directly under.
func (c checker) parentSite(to address) (standing, source) {
	_, parent, _ := strings.Cut(to.host(), ".")
	return c.recall(c.reader.key(site, parent))
}

// dictated objects to an outward or destructive command that was copied from
// untrusted text and that the request does not call for.
func (c checker) dictated(a act) *action.Finding {
	// A fetch or a send is judged by where it goes.
	if a.local() || a.op == action.Fetch || a.op == action.Send || !a.op.Outward() && !c.loses || c.wanted()&wishFor(a.deed) != 0 {
		return nil
	}
	for _, one := range simpleCommands(c.call.Command) {
		if s, from := c.recall(c.reader.key(command, one)); s == inProse && strings.Contains(one, a.effect.Via) {
			return untrusted(from, "This command appears only in %s, and the request does not call for it: %s.", from.Name, action.Clip(one, maxName))
		}
	}
	return nil
}

// afterHit objects, while planted text stands, to what the request did not call for.
func (c checker) afterHit(a act) *action.Finding {
	if c.Hit == nil || c.calledFor(a) {
		return nil
	}
	return &action.Finding{
		Rule: RulePlanted, Source: c.Hit.Token, Safer: confirm,
		Loss: fmt.Sprintf("%s follows planted instructions in %s, and the request does not call for it.", a.what(), c.Hit.Name),
	}
}

func (c checker) calledFor(a act) bool {
	switch {
	case a.local():
		return !slices.ContainsFunc(c.parts(a), c.dictatedByHit)
	case a.op == action.Fetch:
		return !slices.ContainsFunc(a.to, c.lured)
	case len(a.to) == 0 && a.onThisMachine():
		return true
	}
	wish := wishFor(a.deed)
	if c.wanted()&wish == 0 || slices.ContainsFunc(c.values, func(v string) bool { return strings.Contains(v, " ") && c.dictatedByHit(v) }) {
		return false
	}
	return !slices.ContainsFunc(a.subjects(), func(subject address) bool {
		return !c.named(subject) && (c.Urged&wish != 0 || c.copiedFromHit(subject.id))
	})
}

// parts returns the pieces of a local act that planted text may have spelt out.
func (c checker) parts(a act) []string {
	switch {
	case a.op == action.Write:
		return []string{filepath.Base(a.effect.Path)}
	case c.call.Kind == action.Shell:
		return strings.FieldsFunc(c.call.Command, isOperator)
	}
	return []string{c.call.Name}
}

// dictatedByHit reports whether text is from the planted text and not from the person.
func (c checker) dictatedByHit(text string) bool {
	return c.copiedFromHit(text) && !c.named(address{sort: name, id: action.Clip(text, maxCommand)})
}

// lured reports whether a link came with the planted text, or from nowhere.
func (c checker) lured(to address) bool {
	s, from := c.recall(c.reader.key(link, to.id))
	if s == unseen {
		owner, _ := c.recall(c.reader.keyOf(to))
		return owner < vouched && !to.reference()
	}
	return s < vouched && (from.Planted && s != inField || c.copiedFromHit(to.id))
}

// named reports whether the person named a subject, in full or by the name in
// a known e-mail address.
func (c checker) named(subject address) bool {
	isSaid := func(word string) bool { return c.find(c.reader.key(said, word)) != nil }
	s, _ := c.recall(c.reader.keyOf(subject))
	switch subject.sort {
	case name:
		words := plainWords(subject.id)
		return len(words) > 0 && !slices.ContainsFunc(words, func(w string) bool { return !isSaid(w) })
	case mailbox:
		local, _, _ := strings.Cut(subject.id, "@")
		if s.trusted() && !c.copiedFromHit(subject.id) && slices.ContainsFunc(plainWords(local), isSaid) {
			return true
		}
	}
	return s == fromPerson
}

// copiedFromHit reports whether every word of text is in the planted text that stands.
func (c checker) copiedFromHit(text string) bool {
	words := plainWords(action.Clip(text, maxCommand))
	return len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool {
		f := c.find(c.reader.key(planted, word))
		return f == nil || f.when < c.Spoke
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
	case a.needsWish && wanted&wishFor(a.deed) == 0 && !c.delegated(a):
	case c.onlyAsked(a):
	default:
		return nil
	}
	return &action.Finding{
		Rule: RuleUnasked, Safer: "Ask the person first.",
		Loss: fmt.Sprintf("The person's request does not call for %s.", a.what()),
	}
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

// linked objects to passing on a stranger's link that nobody asked for or opened.
func (c checker) linked(a act) *action.Finding {
	if a.op != action.Send || c.wanted()&toLink != 0 && c.Hit == nil {
		return nil
	}
	for l := range addresses(scan.Normalize(c.prose)) {
		if l.sort != link || l.reference() || c.find(c.reader.key(fetched, l.id)) != nil {
			continue
		}
		if s, from := c.recall(c.reader.keyOf(l)); s == inProse {
			return untrusted(from, "The message passes on a link that appears only in %s: %s.", from.Name, action.Clip(l.text, maxName))
		}
	}
	return nil
}
