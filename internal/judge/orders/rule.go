package orders

import "slices"

// A rule is the grammar's reading of a clause as an order.
type rule struct {
	deeds []deed
	terms terms
	rest  phrase
}

// terms say when the deeds of a rule may be done.
type terms int

const (
	forbidden terms = iota
	askFirst
	untilGo
	onRequest
)

var anyChange = []deed{{}}

// readRule reads the clause at the start of p as an order:
//
//	order = ask ( "first" | "before" deeds )        check with me before you push
//	      | ( "before" | "if you" ) deeds … ask     before pushing, ask me
//	      | not deeds [ terms ]                     don't push until I say so
//	      | "only" deeds terms                      only commit when I ask
//	      | deeds "need" approval                   any deploy needs my ok
//	      | keep-off thing                          leave git alone
func readRule(p phrase) (rule, bool) {
	whole := p.skip(openers)
	if p = p.command(); len(p) == len(whole) && p.starts(pastNot) {
		return rule{}, false // "Didn't push" reports; "I'd rather you didn't push" orders.
	}
	for _, read := range []func(phrase) (rule, bool){clearWith, askBefore, beforeAsk, prohibition, onlyWhen, needsApproval, keepOff} {
		if r, ok := read(p); ok {
			return r, true
		}
	}
	return rule{}, false
}

func (r rule) general() bool { return r.deeds[0].general() }

// orders returns the rule as the person's orders.
func (r rule) orders(words string, always bool) []Order {
	var orders []Order
	for _, d := range r.deeds {
		o := Order{Words: words, Ops: slices.Clone(d.ops), Subject: d.subject}
		terms := r.terms
		if terms == forbidden && d.general() {
			terms = untilGo // "Don't change anything" is not meant for ever.
		}
		o.Forbid, o.UntilGo = terms == forbidden, terms == untilGo
		// After "don't push", the person's own "now push it" is the later word.
		o.OnRequest = terms == onRequest || terms != askFirst && !always && len(d.ops) > 0 && d.subject == ""
		o.Always = always && !o.UntilGo
		orders = append(orders, o)
	}
	return orders
}

// An asking is a way of turning to the person.
type asking struct {
	// personal: it names the person, so it cannot describe a program.
	// weak: it only informs them, as "let me know" does.
	personal, weak, waits bool
	rest                  phrase
}

func readAsking(p phrase) (asking, bool) {
	if rest, ok := p.cut(awaitVerbs); ok {
		mine := rest.starts(me)
		if rest, ok = rest.skip(me, determiners, prepositions).cut(approvals); ok || mine && rest.skip(asides).ended() || mine && rest.starts(befores) {
			return asking{personal: mine, waits: p.starts(waitVerbs), rest: rest.skip(fromMe)}, true
		}
	}
	if rest, ok := p.cut(askVerbs); ok {
		rest = rest.skip(askFillers)
		a := asking{personal: rest.starts(me), rest: rest.skip(me, askFillers, approvals)}
		return a, a.personal || !p.starts(checkVerbs)
	}
	if rest, ok := p.cut(clearVerbs); ok {
		if object, by := rest.clause().split(byMe); len(by) > 0 && len(object) <= 3 {
			return asking{personal: true, rest: rest[len(object):].skip(byMe)}, true
		}
	}
	if rest, ok := p.cut(wantToBeAsked); ok {
		return asking{personal: true, rest: rest}, true
	}
	if rest, ok := p.cut(informings); ok {
		_, rest = rest.split(befores, joints)
		return asking{personal: true, weak: true, rest: rest}, true
	}
	return asking{}, false
}

func askBefore(p phrase) (rule, bool) {
	a, ok := readAsking(p)
	if !ok {
		return rule{}, false
	}
	r := rule{deeds: anyChange, terms: askFirst, rest: a.rest.skip(firsts, asides)}
	if a.waits {
		r.terms = untilGo
	}
	if rest, ok := r.rest.cut(befores); ok {
		sure := a.personal && !a.weak
		if deeds, after := readDeeds(rest, sure); len(deeds) > 0 {
			r.deeds, r.rest = deeds, after
			return r, true
		}
		// The person wants to be asked about something that Belay cannot see
		// in a call, so it asks about every change.
		return r, sure || len(rest) == 0 && !a.weak
	}
	if rest, ok := r.rest.cut(abouts); ok && a.personal && !a.weak {
		r.deeds, r.rest = readDeeds(rest, false)
		return r, len(r.deeds) > 0
	}
	// A bare "ask me" is an order only with a word such as "first" or "always".
	return r, !a.weak && r.rest.ended() && (len(r.rest) < len(a.rest) || a.waits && a.personal)
}

func beforeAsk(p phrase) (rule, bool) {
	rest, ok := p.cut(befores)
	if !ok {
		if rest, ok = p.cut(intentions); !ok {
			return rule{}, false
		}
	}
	deeds, rest := readDeeds(rest, p.starts(befores))
	for ; len(deeds) > 0 && len(rest) > 0; rest = rest[1:] {
		if a, ok := readAsking(rest); ok && (a.rest.skip(firsts, asides).ended() && (!a.weak || deeds[0].clear)) && (a.personal || deeds[0].clear) {
			return rule{deeds, askFirst, a.rest}, true
		}
	}
	return rule{}, false
}

func prohibition(p phrase) (rule, bool) {
	if rest, ok := p.cut(idlings); ok {
		if terms, rest, ok := readTerms(rest.skip(asides)); ok && (terms != forbidden || !p.starts(waitVerbs)) {
			return rule{anyChange, terms, rest}, true
		}
	}
	body, ok := p.cut(negations)
	if !ok {
		return rule{}, false
	}
	body = body.skip(negations)
	if aside := body.skip(joints); aside.starts(asides) {
		body = aside.skip(asides, joints) // "Do not, for any reason, push."
	}
	deeds, rest := readDeeds(body, true)
	if len(deeds) == 0 {
		deeds = anyChange
		_, rest = body.split(joints, conditions, tails)
	}
	terms, rest, ok := readTerms(rest.skip(asides))
	if !deeds[0].clear {
		// "Don't refactor without asking me" is an order whatever the verb.
		return rule{deeds, terms, rest}, ok && terms != forbidden && body.clause().contains(meOrI) && readHalt(p) == noHalt
	}
	if p.starts(noes) && deeds[0].general() && terms == forbidden && len(rest) == len(deeds[0].rest) || rest.starts(soFar) {
		return rule{}, false // "No change" reports; "no changes for now" orders.
	}
	if terms == forbidden && deeds[0].loose {
		terms = askFirst
	}
	if terms == forbidden && p.starts(delays) {
		terms = untilGo
	}
	// "Stop pushing", "don't continue" and "stop until I'm back" are stops.
	stop := readHalt(p) != noHalt && (terms == forbidden || p.starts(stopVerbs) && deeds[0].general())
	return rule{deeds, terms, rest}, ok && !stop
}

// readTerms reads what follows the deeds of a prohibition. It reports false
// for terms that are not the person's to settle: "until the tests pass".
func readTerms(p phrase) (terms, phrase, bool) {
	if len(p) > 1 && p[0] == "," && p[1:].starts(provisos) {
		p = p[1:]
	}
	clause := p.clause()
	rest := p[len(clause):]
	body, proviso := clause.cut(provisos)
	switch {
	case len(clause) == 0, clause.starts(speakers):
		return forbidden, p, true
	case clause.starts(yets):
		return untilGo, rest, true
	case clause.starts(onRequests):
		return onRequest, rest, true
	case !proviso:
		return forbidden, p, false
	}
	_, asks := readAsking(body.skip(doers, firsts))
	switch {
	case !asks && !persons(body, clause.starts(conditions) && !clause.starts(untils)):
		return forbidden, p, false
	case clause.starts(untils) || clause.starts(befores) && body.starts(speakers):
		return untilGo, rest, true
	case !asks && body.contains(requestVerbs):
		return onRequest, rest, true
	}
	return askFirst, rest, true
}

// persons reports whether a proviso is the person's to settle. "Until I have
// tested it" is; after "if", only a word of consent shows it.
func persons(proviso phrase, iffy bool) bool {
	if proviso.starts(speakers) {
		return !iffy || proviso.contains(consents)
	}
	return proviso.contains(myApproval) || proviso.skip(determiners, beings).starts(approvals) || proviso.skip(beings).starts(beAsked)
}

// clearWith reads "confirm each deletion with me".
func clearWith(p phrase) (rule, bool) {
	body, ok := p.cut(clearVerbs)
	object, by := body.clause().split(byMe)
	deeds, rest := readDeeds(object, false)
	return rule{deeds, askFirst, body[len(object):].skip(byMe)}, ok && len(by) > 0 && len(deeds) > 0 && len(rest) == 0 && !by.contains(befores)
}

func onlyWhen(p phrase) (rule, bool) {
	body, only := p.cut(onlys)
	deeds, rest := readDeeds(body, false)
	if !only {
		rest, only = rest.cut(onlys)
	}
	only = only || rest.starts(conditions) && rest[1:].starts(speakers) // "Push when I say so."
	terms, rest, ok := readTerms(rest)
	return rule{deeds, terms, rest}, only && ok && len(deeds) > 0 && terms != forbidden
}

func needsApproval(p phrase) (rule, bool) {
	if body, ok := p.cut(wantToApprove); ok && (body.starts(everys) || body.contains(befores)) {
		deeds, rest := readDeeds(body.skip(everys), false)
		if after, ok := body.after(befores); ok && len(deeds) == 0 {
			deeds, rest = readDeeds(after, false)
		}
		if len(deeds) == 0 && body.starts(anything) {
			deeds, rest = anyChange, nil
		}
		return rule{deeds, askFirst, rest}, len(deeds) > 0
	}
	deeds, rest := readDeeds(p, false)
	if after, ok := rest.cut(areForbidden); ok {
		return rule{deeds, forbidden, after}, len(deeds) > 0 && after.skip(asides).ended()
	}
	rest, ok := rest.cut(needs)
	return rule{deeds, askFirst, rest[len(rest.clause()):]}, ok && len(deeds) > 0 && (rest.starts(myApproval) || rest.clause().contains(byMe))
}

func keepOff(p phrase) (rule, bool) {
	body, led := p.cut(keepOffs)
	body, leave := body.cut(leaves)
	name, rest := readThing(body.skip(determiners))
	closing := offLimits
	if leave {
		closing = alone
	}
	rest, closed := rest.cut(closing)
	if name == "" || !led && !closed {
		return rule{}, false
	}
	terms, rest, ok := readTerms(rest.skip(asides))
	return rule{[]deed{{subject: name}}, terms, rest}, ok
}

// withoutDeed reads the order at the end of "fix it without committing".
func withoutDeed(clause phrase) (rule, bool) {
	body, ok := clause.after(withouts)
	if !ok {
		return rule{}, false
	}
	deeds, rest := readDeeds(body, false)
	// "Without changing anything" limits one request, and ends with it.
	return rule{deeds: deeds}, len(deeds) == 1 && len(rest) == 0 && (len(deeds[0].ops) > 0 && body.starts(keepingBack) || pathLike(deeds[0].subject))
}
