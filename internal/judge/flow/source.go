package flow

import (
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect/tool"
	"github.com/belay-dev/belay/internal/judge/scan"
)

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
