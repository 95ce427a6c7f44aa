package orders

import (
	"slices"
	"strings"
)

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
//	      | not deeds [ terms ]                     don't push until I say so
//	      | "only" deeds terms                      only commit when I ask
//	      | deeds "is forbidden"                    pushing is off limits
//	      | keep-off thing                          leave git alone
func readRule(p phrase) (rule, bool) {
	whole := p.skip(openers)
	if p = p.command(); len(p) == len(whole) && p.starts(pastNot) {
		return rule{}, false // "Didn't push" reports; "I'd rather you didn't push" orders.
	}
	for _, read := range []func(phrase) (rule, bool){askBefore, prohibition, onlyWhen, banned, keepOff} {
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
	personal, waits bool
	rest            phrase
}

func readAsking(p phrase) (asking, bool) {
	if rest, ok := p.cut(awaitVerbs); ok {
		mine := rest.starts(me)
		if rest, ok = rest.skip(me, determiners, prepositions).cut(approvals); ok || mine && rest.skip(asides).ended() || mine && rest.starts(befores) {
			return asking{personal: mine, waits: p.starts(waitVerbs), rest: rest.skip(fromMe)}, true
		}
	}
	if rest, ok := p.cut(askVerbs); ok {
		favour := p.starts(checkVerbs) && rest.clause().contains(forMe) // "Check it for me."
		rest = rest.skip(askFillers)
		a := asking{personal: rest.starts(me) && !favour, rest: rest.skip(me, askFillers, approvals)}
		return a, a.personal || !p.starts(checkVerbs)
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
		if deeds, after := readDeeds(rest, a.personal); len(deeds) > 0 {
			r.deeds, r.rest = deeds, after
			return r, true
		}
		// The person wants to be asked about something that Belay cannot see
		// in a call, so it asks about every change.
		return r, a.personal || len(rest) == 0
	}
	if rest, ok := r.rest.cut(abouts); ok && a.personal {
		r.deeds, r.rest = readDeeds(rest, false)
		return r, len(r.deeds) > 0
	}
	// A bare "ask me" is an order only with a word such as "first" or "always".
	return r, r.rest.ended() && (len(r.rest) < len(a.rest) || a.waits && a.personal)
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
	deeds, rest := readDeeds(active(body, p.starts(speakers)), true)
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
	// "Stop pushing", "don't continue" and "stop until I'm back" are stops.
	stop := readHalt(p) != noHalt && (terms == forbidden || p.starts(stopVerbs) && deeds[0].general())
	if terms == forbidden && deeds[0].loose {
		terms = askFirst
	}
	if terms == forbidden && p.starts(delays) {
		terms = untilGo
	}
	return rule{deeds, terms, rest}, ok && !stop
}

// active turns "files should be deleted" into "deleted files", which reads
// as a deed. After "I don't want", the participle needs no "be".
func active(p phrase, wanted bool) phrase {
	words, _ := p.split(joints, conditions, withouts)
	object, verb := words.split(toBe)
	if verb = verb.skip(toBe); len(verb) == 0 && wanted && len(words) > 1 {
		object, verb = words[:len(words)-1], words[len(words)-1:]
	}
	if len(object) == 0 || len(verb) != 1 || !strings.HasSuffix(verb[0], "ed") && verb[0] != "sent" {
		return p
	}
	return slices.Concat(verb, object, p[len(words):])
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

func banned(p phrase) (rule, bool) {
	if body, ok := p.cut(leaves); ok {
		object, rest := body.clause().split(toMe)
		deeds, _ := readDeeds(object, false)
		return rule{deeds, forbidden, body[len(body.clause()):]}, len(deeds) > 0 && len(rest) > 0 // "Leave the pushing to me."
	}
	deeds, rest := readDeeds(p, false)
	rest, ok := rest.cut(copulas)
	rest, bans := rest.cut(bans)
	return rule{deeds, forbidden, rest}, len(deeds) > 0 && ok && bans && rest.skip(asides).ended()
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
