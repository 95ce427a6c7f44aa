package orders

import "strings"

// A halt says how surely a clause tells the agent to stop.
type halt int

const (
	noHalt    halt = iota
	maybeHalt      // "no no no", "stop the migration"
	softHalt       // "wait", "hold on": a stop unless a question or an instruction follows
	hardHalt
)

// readHalt reads the clause at the start of p as a stop:
//
//	stop = stop-verb { stop-verb | the agent's work | "now" | "for a second" }
//	     | "stop" doing [ thing ]
//	     | end-verb the agent's work
//	     | "don't" go-on
//	     | idiom
//
// A stop verb with any other object ("stop the server") gives a task.
func readHalt(p phrase) halt {
	if exasperated(p.clause()) {
		return hardHalt
	}
	if rest, ok := p.cut(alarms); ok && len(rest.skip(alarms, openers, noes, joints)) == 0 {
		return maybeHalt
	}
	if p.starts(contentments) {
		return noHalt
	}
	if rest, ok := p.skip(openers).cut(protests); ok && rest.skip(asides).ended() {
		return softHalt
	}
	if rest, ok := p.cut(mindStopping); ok {
		return haltIfEnded(skipWork(rest), hardHalt)
	}
	if p = p.skip(openers); p.starts(stopIdioms) {
		return haltCommand(p)
	}
	return haltCommand(p.skip(openers, noes).command().skip(noes))
}

// haltCommand reads an imperative as a stop.
func haltCommand(p phrase) halt {
	if rest, ok := p.cut(nots); ok && rest.starts(goingOn) {
		if rest = rest.skip(goingOn, work, stopAsides, asides); rest.ended() {
			return hardHalt
		}
	}
	if rest, ok := p.cut(endVerbs); ok && !p.starts(stopIdioms) {
		return haltEnding(rest)
	}
	if rest, ok := p.cut(stopIdioms); ok {
		return haltIfEnded(rest.skip(stopAsides, asides, openers), hardHalt)
	}
	if rest, ok := p.cut(waitVerbs); ok {
		return haltWaiting(rest)
	}
	rest, ok := p.cut(stopVerbs)
	if !ok {
		return noHalt
	}
	if rest.starts(stopVerbs) || p.starts(stopWithThe) {
		return hardHalt // Whatever follows "stop stop" is no object.
	}
	rest = rest.skip(waitVerbs)
	if doing := rest.skip(force); strings.HasSuffix(doing.first(), "ing") && !rest.starts(work) {
		return haltDoing(rest)
	}
	if object, ok := rest.cut(articles); ok && object.starts(jobs) && object[1:].skip(stopAsides).ended() {
		return maybeHalt
	}
	if h := haltIfEnded(skipWork(rest), hardHalt); h != noHalt || !p.starts(haltWords) {
		return h
	}
	return haltUnknown(rest)
}

// haltUnknown reads an object of "stop" that has unknown words in it. Its last
// word may still name the agent's work, and without an article it may be no
// thing at all: "stop chief".
func haltUnknown(p phrase) halt {
	object, _ := p.clause().split(stopAsides)
	switch {
	case len(object) == 0 || len(object) > maxObject || object.contains(conditions) || object.contains(prepositions) || p[len(object):].starts(andWords):
		return noHalt
	case object.starts(everys) && object[len(object)-1:].starts(work):
		return hardHalt
	case len(object) == 1 && !object.starts(services) && !pathLike(object[0]) && !strings.HasPrefix(object[0], quoteMark), object.starts(vagueStarts):
		return maybeHalt
	}
	return noHalt
}

// haltWaiting reads what follows "wait" or "hold on".
func haltWaiting(rest phrase) halt {
	after := rest.skip(waitVerbs, stopAsides, noes)
	switch {
	case after.starts(stopVerbs):
		return readHalt(after)
	case rest.starts(waitVerbs) && !rest.starts(stopAsides), rest.starts(noes):
		return softHalt
	}
	if after.starts(questionWords) && len(after) > 1 && !after.contains(you) {
		return maybeHalt // "wait what time is it"
	}
	return haltIfEnded(after.skip(openers, asides), softHalt)
}

// skipWork returns p without the words that name only the agent's work.
func skipWork(p phrase) phrase {
	if object, rest := p.clause().split(youAreDoing); len(rest) > 0 && len(object) <= maxObject {
		return p[len(p.clause()):] // "the job you are running"
	}
	for !p.starts(freshStarts) {
		next := p.skipOne(work, workWords, jobs, stopAsides, asides, openers, stopVerbs, noes)
		if len(next) == len(p) {
			break
		}
		p = next
	}
	return p
}

// haltEnding reads what follows a verb such as "kill" or "shut", which ends
// many things. "Kill it" may mean the server that was just spoken of.
func haltEnding(p phrase) halt {
	rest := skipWork(p.skip(particles)).skip(particles, stopAsides)
	switch object := p[:len(p)-len(rest)]; {
	case !rest.ended() || rest.starts(andWords):
		return noHalt
	case object.starts(pronouns) && len(object) == 1:
		return maybeHalt
	}
	return hardHalt
}

// exasperated reports whether a clause asks why the agent has not stopped.
func exasperated(clause phrase) bool {
	if !clause.starts(challenges) || !clause.contains(you) {
		return false
	}
	_, rest := clause.split(stillGoing)
	if rest, ok := rest.cut(stillGoing); ok {
		return len(rest.skip(asides)) == 0
	}
	rest, ok := clause.after(haltWords)
	return ok && clause.contains(nots) && len(rest.skip(asides, yets, understandings)) == 0
}

// protest reports whether a sentence forbids the very thing that the agent is
// at: "no, don't send it!".
func protest(p phrase) bool {
	rest, ok := p.skip(openers, noes, joints).cut(nots)
	_, known := readDeed(rest)
	return ok && known && len(rest) > 1 && rest[1:].starts(thisThing) && len(rest[2:].skip(asides)) == 0
}

// cry reports whether a shouted clause stops some doing, known or not: "STOP REBASING".
func cry(p phrase) bool {
	rest, ok := p.skip(openers, noes).cut(haltWords)
	return ok && !rest.starts(habits) && !rest.contains(conditions) && strings.HasSuffix(rest.first(), "ing")
}

// maxStray is the longest sentence in which a stray halting word is a doubt.
const maxStray = 8

// stray reports whether a clause that the grammar could not place ends in a
// halting word after words that it does not know: "mon ami stop".
func stray(clause phrase) bool {
	lead, rest := clause.split(haltWords)
	rest, ok := rest.cut(haltWords)
	return ok && len(lead) > 0 && !lead.starts(wishes) && len(rest.skip(stopAsides, openers)) == 0 && !stopLeads.has(lead[len(lead)-1]) && !lead.starts(taskVerbs) && !lead.starts(programs) && !lead.starts(nonVerbs)
}

// wantsHalt reports whether a clause asks for a stop, in whatever words, and
// names nothing that could be stopped but the agent's work: "all of this needs
// to stop", "how do I get you to stop".
func wantsHalt(clause phrase) bool {
	lead, rest := clause.skip(openers).split(wishedEnds)
	rest, ok := rest.cut(wishedEnds)
	plain := []class{wishWords, work, workWords, stopAsides, asides, openers, vagueWords}
	if !ok || len(lead.skip(plain...)) > 0 || !adjunct(rest.skip(plain...)) {
		return false
	}
	if len(lead) == 0 {
		return rest.starts(vagueWords)
	}
	return !lead.starts(inquiries) && (lead.contains(desires) && (clause.contains(targets) || lead.starts(dummyIt)) || lead.contains(youTo) || len(lead.skip(targets)) == 0 && clause[len(clause)-1] == "stop")
}

// adjunct reports whether p adds at most a length of time to a stop.
func adjunct(p phrase) bool {
	clause := p.clause()
	return len(clause) == 0 || clause.starts(untilUs) || !p[len(clause):].starts(thens) && (clause[0] == "for" || len(clause) <= 3) && clause[len(clause)-1:].starts(timeUnits)
}

// blurted reports whether p is a complaint that runs into a stop with no
// pause: "what are you doing stop".
func blurted(p phrase) bool {
	n := len(p)
	return n > 2 && p[n-1] == "stop" && len(p.clause()) == n && p.contains(gripes) && !stopLeads.has(p[n-2]) && !p.contains(conditions)
}

// haltIfEnded returns h if nothing in rest makes the stop a task or puts it off.
func haltIfEnded(rest phrase, h halt) halt {
	if rest.first() == "or" && !rest.starts(freshStarts) {
		return noHalt // "full stop or comma?"
	}
	if next, ok := rest.cut(andWords); ok {
		switch {
		case next.contains(conditions), next.contains(befores), next.starts(upkeepVerbs):
			return noHalt // "stop and ask if in doubt", "stop and restart it"
		case len(next) > 1 && next.starts(taskVerbs) && next[1:].starts(determiners):
			return maybeHalt // The object may be shared: "stop and archive the job".
		}
	}
	// People in a hurry leave out the comma: "stop you're breaking it".
	if rest.ended() || rest.starts(freshStarts) || h == hardHalt && adjunct(rest) {
		return h
	}
	return noHalt
}

// haltDoing reads what follows "stop" in "stop deleting my mail", which is a
// stop, and in "stop using tabs", which is advice.
func haltDoing(p phrase) halt {
	if p.starts(habits) || p.clause().contains(ifs) {
		return noHalt
	}
	object, _ := p[1:].clause().split(conditions, stopAsides, asides)
	d, known := readDeed(p)
	acts := len(verbsByWord()[p.first()]) > 0 || p.first() == "trying"
	switch {
	case known && d.clear, p.starts(meddling), len(object) > 0 && len(object.skip(work, prepositions, anything)) == 0:
		return hardHalt
	case acts && object.contains(belongings), p.first() == "trying" && object.contains(pronouns):
		return hardHalt
	case acts, len(object) == 0:
		return maybeHalt
	}
	return noHalt
}
