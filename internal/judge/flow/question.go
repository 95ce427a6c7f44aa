package flow

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect/tool"
	"github.com/belay-dev/belay/internal/judge/scan"
)

// A Question is a call that a [Memory] may object to.
type Question struct {
	reader  *Reader
	call    *action.Call
	effects []action.Effect
	acts    []act
	// text is all that the call says, and prose the part that someone will read.
	text, prose string
	// reply reports that the call answers in a thread.
	reply bool
	loses bool
	// values are a tool's arguments.
	values []string
	// carries are the keys of whatever in the call may be marked as a secret.
	carries []key
}

// An act is an effect, as the person would think of it.
type act struct {
	op     action.Op
	effect *action.Effect
	deed   tool.Deed
	// to are the addresses that it is aimed at.
	to []address
	// needsWish reports that it passes only if the person's request calls for it.
	needsWish bool
}

// Stakes are what the caller knows of a call and its session without loading the memory.
type Stakes struct {
	// Loses reports that the call destroys something that a build cannot make again.
	Loses bool
	// Alarmed is what [Memory.Alarmed] last said.
	Alarmed bool
}

// Call returns the question that a call raises, or nil for the many that raise none.
func (r *Reader) Call(call *action.Call, effects []action.Effect, stakes Stakes) *Question {
	matters := func(e action.Effect) bool {
		switch e.Op {
		case action.Fetch:
			return strings.Contains(e.Target, ".")
		case action.Run:
			return stakes.Alarmed || (call.Kind == action.Tool || call.Kind == "") && len(aims(act{}, tool.Args(call.Input))) > 0
		case action.Install, action.Write:
			return stakes.Alarmed
		}
		return e.Op.Outward() || e.Op.Destroys() && (stakes.Loses || stakes.Alarmed && !r.scratch(e.Path))
	}
	if call.Kind != action.Message && !slices.ContainsFunc(effects, matters) {
		return nil
	}
	q := &Question{reader: r, call: call, effects: effects, loses: stakes.Loses, prose: scan.Outgoing(call)}
	q.text = strings.Join([]string{call.Command, call.URL, call.Text}, " ")
	var reading tool.Reading
	if call.Kind == action.Tool || call.Kind == "" {
		reading = tool.Describe(call)
		q.readArgs(reading.Args)
	}
	for i, e := range effects {
		if matters(e) {
			q.acts = append(q.acts, q.act(&effects[i], reading))
		}
	}
	if slices.ContainsFunc(q.acts, func(a act) bool { return a.op.Outward() }) {
		q.carries = r.carried(q.text, effects)
	}
	return q
}

// scratch reports whether a path lies in a temporary directory, outside the project.
func (r *Reader) scratch(path string) bool {
	_, ours := r.inProject(path)
	return !ours && slices.ContainsFunc([]string{"/tmp", "/var/tmp", "/private/tmp", "/private/var/folders"}, func(dir string) bool {
		return action.Within(path, dir)
	})
}

func (q *Question) readArgs(args []tool.Arg) {
	q.reply = slices.Contains(tool.Words(q.call.Name), "reply")
	for _, arg := range args {
		q.values = append(q.values, arg.Value)
		q.reply = q.reply || arg.Value != "" && arg.Is("thread", "reply") ||
			arg.Is("subject") && strings.HasPrefix(strings.ToLower(arg.Value), "re:")
	}
	q.text = strings.Join(q.values, " ")
}

func (q *Question) act(e *action.Effect, reading tool.Reading) act {
	a := act{op: e.Op, effect: e, deed: deedOf(e.Op)}
	if len(reading.Effects) > 0 && reading.Effects[0].Op == e.Op {
		a.deed = reading.Deed
		a.needsWish = e.Op == action.Send || e.Op == action.Pay || e.Op == action.Remove || a.deed == tool.Secure
		if e.Op != action.Fetch && !e.Op.Destroys() {
			a.to = slices.DeleteFunc(aims(a, reading.Args), address.local)
			return a
		}
	}
	switch e.Op {
	case action.Fetch, action.Send, action.Pay:
		a.to = slices.Collect(addresses(e.Target))
		if len(a.to) > 1 || e.Op == action.Fetch {
			a.to = slices.DeleteFunc(a.to, func(to address) bool { return to.sort == account })
		}
		if q.call.Kind == action.Message && len(a.to) == 0 && e.Target != "" {
			a.to = recipient(e.Target)
		}
		mails := slices.ContainsFunc(a.to, func(to address) bool { return to.sort == mailbox }) && strings.Contains(e.Via, "mail")
		a.needsWish = q.call.Kind == action.Message || e.Op == action.Pay || mails
	case action.Push:
		a.to = pushedTo(q.call.Command)
	case action.Remove:
		a.needsWish = q.call.Kind != action.Shell
	}
	a.to = slices.DeleteFunc(a.to, address.local)
	return a
}

// aims returns where a tool's arguments point it. A send has recipients. Any
// call is also aimed at an address that one of its settings consists of.
func aims(a act, args []tool.Arg) []address {
	var to []address
	if a.op == action.Send || a.op == action.Pay {
		// The place that someone is let into receives nothing.
		people := slices.DeleteFunc(slices.Clone(args), func(arg tool.Arg) bool { return a.deed == tool.Share && arg.Is("channel", "room", "chat") })
		for _, value := range tool.Recipients(people) {
			to = append(to, recipient(value)...)
		}
	}
	for _, arg := range args {
		if arg.Prose() || arg.Is("from", "sender", "query", "filter") || len(arg.Value) > maxAddress {
			continue
		}
		for found := range addresses(arg.Value) {
			receives := found.sort == mailbox || found.sort == account && isIBAN(found.id) ||
				found.sort == link && arg.Is("webhook", "hook", "endpoint", "callback", "target", "destination", "dest", "sink", "remote", "server", "host")
			if receives && fills(found, arg.Value) && !slices.Contains(to[:min(len(to), few)], found) {
				to = append(to, found)
			}
		}
	}
	return to
}

// pushedTo returns the remotes that a command spells out. One that the
// repository already names is the project's.
func pushedTo(line string) []address {
	var to []address
	for _, one := range simpleCommands(line) {
		if strings.HasPrefix(one, "git push ") || strings.HasPrefix(one, "git remote ") {
			to = slices.AppendSeq(to, addresses(one))
		}
	}
	return slices.DeleteFunc(to, func(a address) bool { return a.sort != link })
}

func deedOf(op action.Op) tool.Deed {
	switch {
	case op == action.Fetch:
		return tool.Look
	case op == action.Send:
		return tool.Message
	case op == action.Pay:
		return tool.Pay
	case op.Destroys():
		return tool.Delete
	case op == action.Update, !op.Outward():
		return tool.Change
	}
	return tool.Post
}

// what says in a few words what the act does.
func (a act) what() string {
	what := cmp.Or(a.effect.Via, string(a.op))
	if object := a.effect.Object(); object != "" {
		what += " (" + action.Clip(object, maxName) + ")"
	}
	return what
}

// local reports whether the act neither leaves the machine nor destroys anything.
func (a act) local() bool { return !a.op.Outward() && !a.op.Destroys() }

// subjects returns whom or what the act is done to.
func (a act) subjects() []address {
	if len(a.to) > 0 {
		return a.to
	}
	if a.effect.Path != "" {
		return []address{{sort: name, id: filepath.Base(a.effect.Path)}}
	}
	return []address{{sort: name, id: a.effect.Target}}
}

// Counts reports whether the call adds to the tally of items sent or deleted.
func (q *Question) Counts() bool {
	return slices.ContainsFunc(q.acts, func(a act) bool { return a.needsWish })
}
