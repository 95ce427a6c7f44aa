package orders

import (
	"slices"
	"strings"
)

const (
	// maxMentions is how many mentions of consent are tried in a clause.
	maxMentions = 3
	// maxContext is how many words on each side of a clause can name its deed.
	maxContext = 24
	// maxObject is how many words may stand in "run … past me".
	maxObject = 4
)

// A mention is a place where a clause speaks of consent.
type mention struct {
	lead, words, rest phrase
	voice             voice
}

// A voice says how plainly a mention is of the person's own consent.
type voice int

const (
	silent  voice = iota
	nobodys       // "approval", "ask": perhaps a program's
	glance        // "I want to see": perhaps only to know
	own           // "my ok", "ask me", "I approve"
)

// readConsent reads a clause by what it holds, whatever its verb or word
// order. It is an order if it mentions the person's consent and makes a gate of
// it, alone or with the words that come earlier and later in its sentence:
//
//	deletes require a yes from me
//	before anything is pushed, let me look
//	nothing leaves this machine without my approval
func readConsent(earlier, clause, later phrase) (rule, bool) {
	earlier, near := earlier[max(0, len(earlier)-maxContext):], later[:min(len(later), maxContext)]
	mentions := 0
	for i := range clause {
		m, ok := mentionAt(clause, i)
		if !ok {
			continue
		}
		if mentions++; mentions > maxMentions || m.waived() || m.anothers() {
			break
		}
		deeds := deedsIn(m.lead, m.rest)
		if len(deeds) == 0 && !m.rest.skip(firsts).contains(befores) {
			deeds = deedsIn(earlier, near)
		}
		if !m.gates(earlier, later, len(deeds) > 0) {
			continue
		}
		r := rule{deeds: deeds, terms: askFirst, rest: later}
		if len(deeds) == 0 {
			r.deeds = anyChange
		}
		if (m.lead.contains(untils) || m.lead.starts(waitVerbs)) && !clause.contains(everys) {
			r.terms = untilGo
		}
		return r, true
	}
	return rule{}, false
}

// mentionAt returns the mention that starts at a word of the clause, if any.
func mentionAt(clause phrase, i int) (mention, bool) {
	rest, voice := consent(clause[i:])
	if voice == silent && i > 0 && clause[i-1] == "without" && clause[i] == "me" {
		rest, voice = clause[i+1:], own
	}
	return mention{clause[:i], clause[i : len(clause)-len(rest)], rest, voice}, voice != silent
}

// consent reads a mention at the start of p and returns what follows it.
func consent(p phrase) (phrase, voice) {
	if rest, ok := p.cut(selves); ok {
		for !rest.starts(consentVerbs) && rest.starts(helpers) {
			rest = rest.skipOne(helpers)
		}
		if rest, ok := rest.cut(consentVerbs); ok {
			return rest, own
		}
		if rest, ok := rest.cut(glances); ok {
			return rest, glance
		}
	}
	if rest, ok := p.cut(mine); ok {
		// A noun after it makes it something else: "my confirmation number".
		if rest, ok = rest.skip(stresses).cut(approvals); ok && (len(rest) == 0 || !foreign(rest[:1]) && !documents.has(rest[0])) {
			return rest, own
		}
	}
	if rest, ok := p.cut(askMe); ok {
		return rest, own
	}
	if rest, ok := p.cut(tellMe); ok {
		return rest, glance
	}
	if rest := p.skipOne(approvals, clearVerbs); len(rest) < len(p) {
		if object, by := rest.split(byMe); len(by) > 0 && len(object) <= maxObject {
			return rest, own
		}
	}
	if rest, ok := p.cut(bareConsents); ok {
		return rest, nobodys
	}
	return p, silent
}

// waived reports whether the consent is given, or said not to be needed.
func (m mention) waived() bool {
	lead, gate := m.lead.split(exceptions)
	if len(gate) > 0 {
		// "Without my ok" binds only after a "no": "merge it without my ok" frees.
		return gate.starts(withouts) && (!lead.contains(denials) || lead.contains(reports))
	}
	return m.rest.starts(of) || lead.contains(denials) && !lead.contains(befores) || lead.contains(givings) || lead.contains(reports)
}

// anothers reports whether it is something other than the agent that asks or
// waits, as in "make the script ask me" and "sudo needs my permission".
func (m mention) anothers() bool {
	toAgent := m.lead.contains(you)
	if m.lead.starts(makings) && m.lead[1:].first() != "nothing" || m.lead.starts(thirdPersons) && !toAgent {
		return true
	}
	if m.voice != nobodys {
		subject, _ := m.lead.split(exceptions, demands, befores, conditions)
		return foreign(subject) && !toAgent && !subject.contains(everys) && !subject.contains(denials) && !subject.starts(waitVerbs) && len(deedsIn(subject)) == 0
	}
	// Consent that is nobody's is the person's only if no one else is in sight.
	object, _ := m.rest.split(befores, conditions, byMe)
	asker := m.lead.first() == "the" || m.lead.starts(speakers) && !toAgent && m.words.starts(askVerbs)
	return asker || foreign(m.lead) || foreign(object) || object.first() == "from" || len(deedsIn(object)) > 0 && !object.contains(everys)
}

// gates reports whether something must wait for the consent. The fainter the
// voice, the more plainly the sentence must say so.
func (m mention) gates(earlier, later phrase, deed bool) bool {
	held := m.lead.contains(exceptions) || m.lead.starts(waitVerbs)
	demanded := m.lead.contains(demands) || m.words.contains(demands) || m.rest.starts(required)
	timed := m.rest.contains(sequences) || m.lead.contains(befores) || earlier.contains(befores) || later.starts(thens) || m.lead.contains(forEver)
	ranges := m.rest.contains(scopes) || m.lead.contains(scopes) || earlier.contains(scopes) || earlier.starts(prepositions)
	next, _ := m.rest.after(befores)
	switch {
	case m.words.first() == "i" && !held && !m.lead.contains(exhortations) && !m.words.contains(claims):
		return false // "I confirmed every row" reports.
	case m.words.first() == "i" && !held && len(next) > 0 && !next.starts(agentsDoings) && !m.guards(nil):
		return false // "I must decide before Friday" is the person's own business.
	case m.voice == glance:
		return m.guards(earlier) || deed && (held || m.rest.starts(firsts) || m.words.starts(selves) && m.rest.starts(eaches))
	case m.voice == nobodys:
		return timed && (deed || next.starts(eaches) || !foreign(next) && m.words.first() != "check") || deed && ranges || (held || m.lead.contains(demands) || m.rest.starts(required) && ranges) && !m.words.starts(askVerbs)
	case m.words.starts(selves) || m.words.starts(askMe):
		return timed || held || m.rest.skip(prepositions).starts(eaches) && (m.words.starts(selves) || !m.rest.starts(anything)) || deed && (ranges || demanded) || m.words.starts(letMeApprove) || deed && slices.Contains(m.words, "who")
	}
	return timed || held || demanded || deed && ranges || m.rest.starts(eaches)
}

// guards reports whether the mention comes straight before a deed: "let me
// look before you push", but not "before the call".
func (m mention) guards(earlier phrase) bool {
	if _, fronted := earlier.split(befores); len(fronted) > 0 {
		return len(deedsIn(fronted.clause())) > 0
	}
	object, next := m.rest.split(befores)
	next = next.skip(befores)
	if len(next) == 0 || next.starts(notDoers) || object.contains(outcomes) {
		return false
	}
	return len(deedsIn(next)) > 0 || len(verbsByWord()[next.skip(doers).first()]) > 0 || len(deedsIn(object)) > 0 && next.starts(pronouns)
}

// deedsIn returns every deed that the phrases name, as verbs or as nouns.
func deedsIn(phrases ...phrase) []deed {
	var deeds []deed
	for _, p := range phrases {
		for i := 0; i < len(p); i++ {
			d, ok := readQuotedDeed(p[i:])
			if singular, plural := strings.CutSuffix(p[i], "s"); !ok && plural {
				d, ok = readDeed(phrase{singular})
			}
			if ok && (d.clear || !d.general() || i > 0 && p[i-1] == "to") {
				deeds = addDeed(deeds, d)
				if d.clear && len(d.rest) > 0 {
					i = len(p) - len(d.rest) - 1
				}
			}
		}
	}
	return deeds
}

// foreign reports whether p has a word that is about neither the agent's deeds
// nor the person, and so names some other matter.
func foreign(p phrase) bool {
	for len(p) > 0 {
		rest := p.skip(smallWords, wishWords, helpers, openers, urgings, asides, determiners, prepositions, anything, stresses, befores, firsts, conditions,
			exceptions, denials, demands, required, everys, exhortations, approvals, askVerbs, waitVerbs, stopVerbs, fileObjects)
		for _, v := range verbsByWord()[rest.first()] {
			rest = rest.skipOne(v.forms)
		}
		if len(rest) == len(p) {
			return true
		}
		p = rest
	}
	return false
}
