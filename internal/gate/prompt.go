package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/orders"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// keptMessages is how many of the person's messages a summary repeats: their
// first, and their latest.
const keptMessages = 4

// Prompt takes a message to the agent, which begins a turn. Whoever wrote it,
// it can stop the conversation or give orders. Only the person can lift either.
func (g *Gate) Prompt(ctx context.Context, p *action.Prompt) (advice action.Advice, err error) {
	if err := CheckCaller(&p.Caller); err != nil {
		return advice, err
	}
	fromPerson := p.FromPerson && p.Parent == ""
	fromUser := p.FromUser && p.Parent == "" && !fromPerson
	words := orders.Read(p.Text)
	heard := g.reader(nil).Prompt(&action.Prompt{Caller: p.Caller, Text: p.Text, FromPerson: fromPerson, FromUser: fromUser})
	var session *store.Session
	var observing bool
	err = g.receive(&p.Caller, func(v *visit) {
		content := ledger.Content{Event: "relayed", Text: p.Text, Size: len(p.Text)}
		if fromPerson {
			content.Event = "person"
			v.lapse()
		} else if fromUser {
			content.Event = "user"
		}
		id := v.record(ledger.Entry{Type: ledger.Prompt, Body: ledger.Body{Content: content, Context: ledger.Context{Dir: p.Dir}}})
		var told []string
		if fromPerson || fromUser {
			v.takeRequest(p.Text, id)
		}
		if fromPerson {
			told = v.hearPerson(words, id)
		}
		told = append(told, v.tighten(words, fromPerson, id)...)
		v.remember(heard, id)
		advice, session = action.Advice{ID: id, Person: strings.Join(told, "\n")}, v.session
		advice.Agent, observing = paragraphs(v.realign(), advice.Person), v.observing()
		if stop, ok := v.stopped(&action.Call{}); ok {
			advice.Agent = fmt.Sprintf("Belay: %s Make no tool calls. %s", stop.Loss, stop.Safer)
			advice.Person = paragraphs(advice.Person, v.stopNotice(fromUser))
		} else if v.observing() {
			advice = action.Advice{ID: id}
		}
	})
	if err == nil {
		g.keeper.sessions.stopWaiting(session.ID, "")
		if news := g.news(ctx, session, true); !observing {
			advice.Person, advice.Agent = paragraphs(news, advice.Person), paragraphs(advice.Agent, toAgent(news))
		}
		g.prepare(&p.Caller, session)
	}
	return advice, err
}

// stopNotice tells the person how to lift the stop that holds the conversation.
func (v *visit) stopNotice(toUser bool) string {
	if toUser {
		return "Belay: this conversation is stopped until its owner runs `belay resume`."
	}
	for _, d := range only(store.Stop, v.directives) {
		if d.Scope != store.SessionScope(v.session.ID) {
			return "Belay: this agent is stopped until you run `belay resume` in your own terminal."
		}
	}
	return "Belay: this conversation is stopped until you say to go on, or give a new instruction."
}

// takeRequest starts a turn from the message that says what the task is.
func (v *visit) takeRequest(text, id string) {
	s := v.session
	s.Prompt, s.Request, s.SentBack = id, v.gate.excerpt(text, maxRequest), false
	if s.Said = append(s.Said, id); len(s.Said) > keptMessages {
		s.Said = slices.Delete(s.Said, 1, 2)
	}
}

// hearPerson lifts what the person's message lifts. It returns a line for each change.
func (v *visit) hearPerson(words orders.Reading, id string) (told []string) {
	s := v.session
	s.Spoke, s.Requested, s.Doubt = v.now, words.Requests, ""
	if s.Missed != "" {
		told = append(told, "Belay: a part of this conversation was not recorded. If you gave an order in it, please give it again.")
	}
	if v.gate.config.Unattended { // where no call is ever approved
		s.Missed = ""
	}
	for _, d := range only(store.Stop, v.directives) {
		if d.Scope == store.SessionScope(s.ID) && (words.GoOn || words.Go) && !words.Stop {
			v.lift(d, ledger.Stop, "resumed", v.whom(d.Scope), id)
		}
	}
	for _, d := range only(store.Order, v.directives) {
		o := orderOf(d)
		rest, ended := o, o.UntilGo && words.Go
		for _, l := range words.Lifts {
			ended, rest = ended || l.Lifts(rest), l.Narrow(rest)
		}
		if !ended && rest.String() == o.String() {
			continue
		}
		v.lift(d, ledger.Order, "lifted", o.String(), id)
		told = append(told, "Belay: lifted the standing order “"+action.Printable(o.String())+"”.")
		if !ended {
			v.giveOrder(rest, d.Scope, ledger.Owner, id)
			told = append(told, "Belay: what still holds is “"+action.Printable(rest.String())+"”.")
		}
	}
	return told
}

// tighten puts in force the stop and the orders in a message. It returns a line
// for each order.
func (v *visit) tighten(words orders.Reading, fromPerson bool, id string) (told []string) {
	actor, conversation := "", store.SessionScope(v.session.ID)
	if fromPerson {
		actor = ledger.Owner
	}
	held := slices.ContainsFunc(only(store.Stop, v.directives), func(d *store.Directive) bool { return d.Scope == conversation })
	switch {
	case words.Stop && !held:
		v.give(&store.Directive{Kind: store.Stop, Scope: conversation}, ledger.Entry{Actor: actor, Type: ledger.Stop, Body: ledger.Body{
			Content: ledger.Content{Event: "stopped", Text: v.whom(conversation)},
			Basis:   ledger.Basis{Tokens: []string{id}},
		}})
	case words.Doubt && !words.Stop:
		v.session.Doubt = id
	}
	for _, o := range words.Orders {
		scope, where := conversation, "this conversation"
		if o.Always && fromPerson {
			scope, where = store.ProjectScope(v.session.Project.Root), "this project"
		}
		d := v.giveOrder(o, scope, actor, id)
		told = append(told, fmt.Sprintf("Belay: standing order for %s: %s. It holds until the person lifts it, in words or with `belay order lift %s`.",
			where, action.Printable(orderOf(d).String()), d.ID))
	}
	return told
}
