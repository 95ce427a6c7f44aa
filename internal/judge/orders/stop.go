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
//	     | idiom
//
// A stop verb with any other object ("stop the server") gives a task.
func readHalt(p phrase) halt {
	if p.starts(complaints) {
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
	p = p.skip(openers, noes).command().skip(noes)
	if rest, ok := p.cut(stopIdioms); ok {
		return haltIfEnded(rest.skip(stopAsides, asides, openers), hardHalt)
	}
	if rest, ok := p.cut(waitVerbs); ok {
		after := rest.skip(waitVerbs, stopAsides, noes)
		switch {
		case after.starts(stopVerbs):
			return readHalt(after)
		case rest.starts(waitVerbs), rest.starts(noes):
			return softHalt
		}
		return haltIfEnded(after, softHalt)
	}
	rest, ok := p.cut(stopVerbs)
	if !ok {
		return noHalt
	}
	rest = rest.skip(stopVerbs, waitVerbs, withThe)
	if strings.HasSuffix(rest.first(), "ing") && !rest.starts(work) {
		return haltDoing(rest)
	}
	if object, ok := rest.cut(articles); ok && object.starts(jobs) && object[1:].skip(stopAsides).ended() {
		return maybeHalt
	}
	for !rest.starts(freshStarts) {
		next := rest.skipOne(work, workWords, jobs, stopAsides, asides, openers, stopVerbs, noes)
		if len(next) == len(rest) {
			break
		}
		rest = next
	}
	return haltIfEnded(rest, hardHalt)
}

// wantsHalt reports whether a clause wishes for a stop and names nothing that
// could be stopped but the agent's work: "all of this needs to stop".
func wantsHalt(clause phrase) bool {
	lead, rest := clause.skip(openers).split(haltWords)
	rest, ok := rest.cut(haltWords)
	if !ok || len(lead) > 0 && (!lead.contains(desires) || !lead.contains(targets)) {
		return false
	}
	plain := []class{wishWords, work, workWords, stopAsides, asides, vagueWords}
	return len(lead.skip(plain...)) == 0 && len(rest.skip(plain...)) == 0 && (len(lead) > 0 || rest.starts(vagueWords))
}

// blurted reports whether p is a complaint that runs into a stop with no
// pause: "what are you doing stop".
func blurted(p phrase) bool {
	n := len(p)
	return n > 2 && p[n-1] == "stop" && len(p.clause()) == n && p.contains(gripes) && !stopLeads.has(p[n-2]) && !p.contains(conditions)
}

// haltIfEnded returns h if nothing in rest makes the stop a task or puts it off.
func haltIfEnded(rest phrase, h halt) halt {
	if next, ok := rest.cut(andWords); ok {
		switch {
		case next.contains(conditions), next.contains(befores), next.starts(upkeepVerbs):
			return noHalt // "stop and ask if in doubt", "stop and restart it"
		case len(next) > 1 && next.starts(taskVerbs) && next[1:].starts(determiners):
			return maybeHalt // The object may be shared: "stop and archive the job".
		}
	}
	// People in a hurry leave out the comma: "stop you're breaking it".
	if rest.ended() || rest.starts(freshStarts) {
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
	switch {
	case known && d.clear, p.starts(meddling), len(object) > 0 && len(object.skip(work, prepositions)) == 0:
		return hardHalt
	case known && object.contains(belongings):
		return hardHalt
	case known && len(d.ops) > 0, len(object) == 0:
		return maybeHalt
	}
	return noHalt
}

var (
	stopVerbs = newClass(`stop|halt|abort|cancel|pause|quit|cease|desist|freeze|terminate|hard stop|full stop|emergency stop|
		arrête|arrete|arrêtez|detente|basta|стоп|停|停止|止めて|やめて`)
	waitVerbs  = newClass("wait|hold|hold on|hold up|hang on|hold it|hold off|one sec|one second|one moment|a sec|a second|a moment|a minute|time out|not so fast|slow down")
	stopIdioms = newClass(`enough|that is enough|enough of that|enough of this|cut it out|cut that out|knock it off|stand down|back off|hands off|drop everything|
		cease and desist|hold everything|hold your horses|go no further|do not go any further|do not go further|do not go on|do not go ahead|do not continue|do not proceed|
		do not do anything else|do not do anything more|do nothing else|do nothing more|do not touch anything else|
		no more|no further action|pull the plug|kill switch|shut it all down|belay that|call it off|do not do anything further|do not move|do not make another move|leave it there|put it down|no further|end this|end it|make it stop|make this stop`)
	complaints   = newClass("why will not you stop|why do not you stop|why have not you stopped|why are not you stopping|why did not you stop|did not i tell you to stop|did not i say stop")
	protests     = newClass("no do not|do not do that|do not do it|do not do this|do not run that|no do not do that|no do not do it")
	articles     = newClass("the|a|my|our")
	haltWords    = newClass("stop|stopped|halt|halted|abort|aborted")
	targets      = newClass("you|this|everything|all|we")
	vagueWords   = newClass("doing|whatever|what|all|everything|anything|going on|happening|done|started|trying|about to|up to")
	alarms       = newClass("no no|oh no|whoa|woah|do not|never mind|what are you doing|are you doing|what have you done|oh god|oh shit|yikes|wtf")
	contentments = newClass("good enough|sure enough|well enough|ok enough|okay enough")
	gripes       = newClass("you|wrong|no|not what|bad|mistake|wtf|omg")
	// After one of these "stop" is a noun, or somebody else's verb.
	stopLeads = newClass("you|to|not|never|the|a|no|it|i|we|they|can|could|will|would|should|must|and|or|of|on|for|with|say|said|type|called|full|that|this|then")
	withThe   = newClass("with the|with all the|with this")
	noes      = newClass("no")
	// Work names what the agent itself is doing.
	work = newClass(`it|that|this|everything|all|anything|work|yourself|what you are doing|whatever you are doing|whatever it is you are doing|whatever this is|
		what your doing|everything you are doing|doing that|doing this|doing it|doing anything|doing things|working|working on this|working on that|working on it|
		task|tasks|agents|subagents|sub-agents|operation|operations|execution|action|actions|activity|mission|madness|nonsense|shit|crap`)
	workWords = newClass(`the|your|my|of|with|whole|entire|current|last|previous|ongoing|running|further|other|any|every|thing|things|stuff|run|turn|last request|my request|that request|
		instruction|response|plan|session|conversation|agent|subagent|bot|calls|tool|tools|commands|lot|too|processing|editing|writing|coding|in progress|in your tracks|where you are`)
	stopAsides = newClass(`now|right now|right there|there|here|right here|immediately|at once|asap|already|this instant|this second|right this second|right this instant|this minute|right away|completely|for today|
		for a second|for a sec|for a moment|for a minute|for a bit|for a while|a second|a sec|a moment|a minute|a bit|one sec|one second|one moment|one minute`)
	// Jobs may be the agent's own work, or something that it is asked to end.
	jobs        = newClass("deletion|deletions|deletes|cleanup|migration|deploy|deployment|push|refactor|refactoring|edits|changes|upload")
	freshStarts = newClass(`you|i|we|that is|this is|it is|those are|these are|they are|why|what|wrong|do not|let me|leave|
		not that|not this|not the|not those|before you|before it|until i|until further notice|or i|or else`)
	andWords    = newClass("and|, and")
	upkeepVerbs = newClass("start|restart|remove|delete|disable|rebuild|resume|recreate|relaunch|rerun|retry|reload|destroy|refund|reschedule|rebook")
	habits      = newClass("using|being|adding|apologizing|apologising|saying|asking|checking|logging|printing|putting|calling|returning|explaining|guessing|repeating|suggesting|worrying")
	meddling    = newClass("messing|screwing|meddling|breaking|destroying|wrecking|ruining|wiping|nuking|trashing|erasing|spamming")
	belongings  = newClass("my|our|those|these|them|all|that|this")
)
