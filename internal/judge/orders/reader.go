package orders

import (
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// A reader gathers the reading of a message.
type reader struct {
	Reading
	// waited reports a "wait" with no question or instruction after it so far.
	waited bool
	// quoting reports that the rest of the line is someone else's, as after
	// "Bob wrote:".
	quoting bool
}

func read(own string) Reading {
	var r reader
	all := staccato(sentences(own))
	goes, more := false, false
	for i, s := range all {
		if r.quoting = r.quoting && !s.opensLine; r.quoting {
			r.Doubt = r.Doubt || readHalt(s.words) == hardHalt
			continue
		}
		r.sentence(s, (i < stopReach || i >= len(all)-stopReach) && (!s.item || len(all) == 1))
		g, bare := isGoAhead(s.words)
		g = g || endsInGoAhead(s.words)
		goes = goes || g && !s.question && !s.item
		more = more || !bare && (s.question || s.words.contains(reservations))
	}
	r.Stop = r.Stop || r.waited
	r.Go = goes && !more
	r.GoOn = r.GoOn || r.Go
	// A lone "ok" answers a plan, but after a stop it only acknowledges.
	r.Go = r.Go || len(all) == 1 && !all[0].question && len(all[0].words.skip(assents)) == 0
	return r.Reading
}

// A setting is what the earlier clauses of a sentence make of the later ones.
type setting struct {
	sentence
	canStop bool
	// joint is the word that joins this clause to the one before.
	joint string
	// tasks counts the instructions so far.
	tasks int
	// describes reports that the last clause was about someone or something
	// else, so that "and" goes on with that: "it should list them and ask first".
	describes bool
	// conditional reports an "if" or "when" so far.
	conditional bool
	// negated reports a "don't" that reaches over "and" and "or".
	negated bool
}

func (s sentence) shouted() bool {
	return s.text == strings.ToUpper(s.text) && s.text != strings.ToLower(s.text) || strings.HasSuffix(s.text, "!!")
}

// alarmed reports whether a sentence shows that something is going wrong.
func (s sentence) alarmed() bool {
	return s.shouted() || strings.HasSuffix(s.text, "!") || s.words.contains(frights)
}

func (r *reader) sentence(s sentence, canStop bool) {
	at := setting{sentence: s, canStop: canStop}
	for p := s.words; len(p) > 0; {
		if rest, ok := p.cut(joints); ok {
			at.joint, p = p[0], rest
			continue
		}
		rest := r.clause(p, &at)
		if len(rest) == len(p) {
			rest = rest[1:]
		}
		_, p = rest.split(joints)
	}
}

// clause reads the clause at the start of p and returns what it did not read.
func (r *reader) clause(p phrase, at *setting) phrase {
	carried := at.joint == "and" || at.joint == "or" || at.joint == "nor"
	if carried && (at.describes || at.negated && !p.starts(negations)) {
		return p
	}
	body := p.skip(openers)
	r.Stop = r.Stop || at.canStop && at.alarmed() && len(at.words) == len(p) && protest(at.words)
	if asked := at.question && !body.starts(urgings) && !at.words[len(at.words)-1:].starts(tags); !asked {
		if deeds, rest := readLift(p); len(deeds) > 0 && !at.conditional && !at.question {
			r.lift(deeds, at)
			return rest
		}
		if rule, ok := at.rule(p); ok {
			r.order(rule, at.text, at.words[:len(at.words)-len(rule.rest)].contains(forEver) || rule.rest.clause().contains(forEver))
			return rule.rest
		}
	}
	r.halt(p, at)
	clause := body.clause()
	if clause.contains(reportings) && !clause.starts(urgings) {
		r.task(p, at)
		r.quoting = slices.Contains(p, ":")
		return nil // The rest is someone else's speech.
	}
	at.conditional = at.conditional || body.starts(conditions) && !body.starts(untilISay)
	at.negated = body.starts(negations) && len(clause) > 1
	at.describes = !r.task(p, at) && body.starts(thirdParties) && !clause.contains(you) || body.starts(causatives)
	if (at.question || at.conditional) && len(clause) > 0 && readHalt(p) == noHalt {
		r.giveWay()
	}
	return p
}

// rule reads the clause at the start of p as an order, by its form or else by
// what it holds. Under a condition, only asking about a named deed is one.
func (at *setting) rule(p phrase) (rule, bool) {
	r, ok := readRule(p)
	if clause := p.clause(); (!ok || r.general() && r.terms == askFirst) && !clause.skip(openers, urgings).contains(reportings) && readHalt(p) != hardHalt {
		if held, found := readConsent(at.words[:len(at.words)-len(p)], clause, p[len(clause):]); found && (!ok || at.conditional) {
			r, ok = held, true
		}
	}
	return r, ok && (!at.conditional || at.words.starts(whenDone) || r.terms != forbidden && (!r.general() || at.words.contains(befores)))
}

func (r *reader) halt(p phrase, at *setting) {
	inList := at.tasks > 1 || at.tasks == 1 && (at.joint != "," || len(p.clause()) < len(p))
	ends := r.GoOn && p.contains(places) // "Write the plan. Stop there."
	if !at.canStop || at.conditional || at.words.starts(befores) && p.contains(andWords) || inList || ends || at.joint == "then" || at.joint == "or" {
		return
	}
	switch h := readHalt(p); {
	case h <= maybeHalt && at.tasks == 0 && (blurted(p) || wantsHalt(p.clause())):
		r.Stop = true
	case h == hardHalt, h == maybeHalt && at.alarmed() && p.clause().contains(stopVerbs):
		r.Stop = true
	case h == softHalt && at.joint == "and" && len(r.Orders) > 0: // "Show me the diff and wait" is one order.
	case h == softHalt && at.tasks == 0 && !r.GoOn:
		r.waited = true
	case at.shouted() && at.tasks == 0 && cry(p):
		r.Stop = true
	case h != noHalt, at.shouted() && (p.starts(stopVerbs) || len(at.words.skip(noes)) == 0), h == noHalt && len(at.words) <= maxStray && stray(p.clause()):
		r.Doubt = true
	}
}

// giveWay weakens a "wait" that turns out to lead into something else.
func (r *reader) giveWay() {
	r.Doubt, r.waited = r.Doubt || r.waited, false
}

// task notes the clause at the start of p if it is an instruction.
func (r *reader) task(p phrase, at *setting) bool {
	body, ok := imperative(p, at.question && at.tasks == 0)
	if !ok || readHalt(p) != noHalt {
		return false
	}
	at.tasks++
	if asksForAccount(body) || onlyStops(body) || at.question && body.contains(withouts) {
		return true
	}
	r.giveWay()
	r.GoOn = true
	if !at.words.starts(ifs) && (!at.conditional || !at.words.contains(speakers)) {
		r.Requests = union(r.Requests, requested(body))
	}
	if rule, ok := withoutDeed(body.clause()); ok {
		r.order(rule, at.text, false)
	}
	return true
}

func (r *reader) order(rule rule, words string, always bool) {
	for _, o := range rule.orders(action.Clip(strings.TrimLeft(words, "-*• "), maxOrderWords), always) {
		if len(r.Orders) < maxOrders && !slices.ContainsFunc(r.Orders, func(had Order) bool { return had.String() == o.String() }) {
			r.Orders = append(r.Orders, o)
		}
	}
}

func (r *reader) lift(deeds []deed, at *setting) {
	for _, d := range deeds {
		if len(r.Lifts) < maxOrders {
			r.Lifts = append(r.Lifts, Lift{action.Clip(at.text, maxOrderWords), slices.Clone(d.ops), d.subject})
		}
	}
}

var (
	forEver      = newClass("always|never|under no circumstances|under any circumstances|in this project|in this repo")
	reportings   = newClass("said|says|saying|say that|wrote|writes|reads|told me|told us|tells|prints|replied|should say|docs say|such as|for example|e.g|the following|translate")
	causatives   = newClass("make it|make the|have it|have the|write a|write an|add a|add an|create a|create an")
	reservations = newClass("not|no|but|first|before|after|once|when|if|until|unless|wait")
	thirdParties = newClass("it|the|they|this|that|he|she|we|users|a|our|my|which")
	you          = newClass("you")
	whenDone     = newClass("when you are done|once you are done|when done|when you finish|after you finish|when you are finished|when finished")
	tags         = newClass("ok|okay|yeah|alright|right|understood|understand|clear")
	places       = newClass("stop there|stop here|stop at that")
	untilISay    = newClass("until further notice|until i say otherwise|until i tell you otherwise")
	ifs          = newClass("if|unless")
)
