package orders

import (
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// isGoAhead reports whether a sentence says to go on and nothing else. It
// also reports whether it holds nothing but that, assent and courtesy.
func isGoAhead(p phrase) (goes, bare bool) {
	for len(p) > 0 {
		rest, ok := p.cut(goAheads)
		if goes = goes || ok; !ok {
			if rest, ok = p.cut(courtesies); !ok {
				rest = p.skipOne(joints, mays, urgings, openers, asides)
			}
		}
		if len(rest) == len(p) {
			return false, false
		}
		p = rest
	}
	return goes, true
}

// endsInGoAhead reports whether a remark leads up to a go-ahead: "that works,
// go ahead".
func endsInGoAhead(p phrase) bool {
	remark := p.clause()
	rest := p[len(remark):]
	_, instructs := imperative(remark, false)
	goes, _ := isGoAhead(rest)
	return goes && rest.first() == "," && rest.contains(plainGoes) && !instructs && !remark.contains(reportings)
}

// imperative returns the clause at the start of p from its verb on, if it
// tells the agent to do something.
func imperative(p phrase, question bool) (phrase, bool) {
	p = p.skip(openers, firsts)
	body := p.skip(urgings, mays, permissions, openers)
	if len(body) == 0 || question && len(body) == len(p) || body.starts(nonVerbs) && !body.starts(doIts) {
		return nil, false
	}
	if body.starts(goAheads) || body.starts(wishes) {
		return body, true
	}
	if body[1:].starts(auxiliaries) || len(body) > 2 && !body[1:].starts(objectStarts) && body[2:].starts(auxiliaries) {
		return nil, false // "cancel button is broken"
	}
	if body.starts(taskVerbs) || body.starts(talkVerbs) {
		return body, true
	}
	// Any other verb shows by its object: "vectorise the loop".
	verb := body[0]
	return body, !inflected(verb) && isLetter(verb[0]) && body[1:].starts(objectStarts)
}

// inflected reports whether a word has a form that no imperative has.
func inflected(word string) bool {
	return word == "sent" || slices.ContainsFunc([]string{"ed", "ing", "s", "ly"}, func(end string) bool { return strings.HasSuffix(word, end) })
}

// asksForAccount reports whether an imperative only wants the agent to
// explain itself or to give the person time, and so sets no work.
func asksForAccount(p phrase) bool {
	clause := p.clause()
	return clause.starts(letMe) || clause.starts(talkVerbs) && (len(clause) <= 2 || clause.contains(accounts))
}

// onlyStops reports whether an imperative may be a stop in words that the
// grammar does not know, and so must not lift one. "Stop the server" is a task.
func onlyStops(p phrase) bool {
	if p.starts(wishes) {
		_, p = p.clause().split(stopVerbs)
	}
	rest, ok := p.cut(stopVerbs)
	return ok && !rest.starts(articles)
}

// requested returns the ops that an imperative plainly calls for.
func requested(p phrase) []action.Op {
	if p.starts(shipIt) {
		return ops{action.Commit, action.Push}
	}
	d, ok := readDeed(p)
	if !ok || !d.clear && !p.starts(plainVerbs) || len(d.ops) == 0 {
		return nil
	}
	if p.starts(publishes) {
		return ops{action.Publish, action.Post}
	}
	return d.ops
}

var (
	goAheads = newClass(`go|go ahead|go on|go for it|do it|do that|do so|continue|proceed|resume|carry on|keep going|keep on|keep at it|go go go|
		yes|yep|yeah|yup|sure|approved|i approve|confirmed|lgtm|green light|make it so|ship it|start|begin|get started|get going|unpause|
		fix it|implement it|apply it|implement the plan|make the change|make the changes|apply the changes|you have my ok|you have my approval|good to go|you are good to go|
		y|back to work|get back to work|pick up where you left off|you have the green light|as you were`)
	courtesies = newClass("looks good|looks good to me|looks fine|sounds good|that is fine|fine|perfect|nice|all good|all clear|false alarm|my bad|with it|with that|with the plan|where you left off|as planned|working")
	plainGoes  = newClass("go ahead|go for it|go on|carry on|continue|proceed")
	assents    = newClass("ok|okay|k|alright")
	letMe      = newClass(`let me|i need to check|i need to think|i need to look|i need to see|i want to check|i want to think|i want to look|i need a|i need to verify`)
	wishes     = newClass("i want|i need|i would like|we need|next")
	doIts      = newClass("do the|do it|do that|do this|do a|have a look|have the|i want|i need|i would like|we need")
	shipIt     = newClass("ship it")
	publishes  = newClass("publish|ship")
	// Plain verbs are requests whatever their object: "commit the parser fix".
	plainVerbs = newClass("commit|deploy|publish|install|send|email|reply|forward|invite|book|share|pay|transfer|buy|post|delete")
	talkVerbs  = newClass("tell|explain|say|answer|listen|think|let me|ask|show|describe|talk|look|read|report")
	accounts   = newClass("you|your|yourself|what happened|why")
	nonVerbs   = newClass(`i|you|he|she|it|we|they|that|this|these|those|there|here|the|a|an|my|your|our|his|her|their|its|all|some|any|no|not|never|none|both|each|every|
		what|why|how|when|where|who|which|whose|is|are|was|were|am|do|does|did|has|have|had|can|could|will|would|should|may|might|must|
		if|unless|until|once|after|before|while|since|as|at|by|for|from|in|of|on|to|with|without|about|like|than|maybe|perhaps|
		thanks|thank|worth|wow|oops|what a|such|quite|only|even|love|hate|got|saw|thought|lost|broke|guess|screw|hold on|hang on`)
	auxiliaries  = newClass("is|are|was|were|has|had|does|did|will|would|failed|fails|works|worked|broke|seems|looks")
	objectStarts = newClass("the|a|an|this|that|these|those|it|them|my|our|all|every|each|some|me")
	taskVerbs    = newClass(`add|analyze|analyse|apply|archive|book|build|bump|buy|call|cancel|change|check|checkout|clean|clear|clone|close|commit|compare|compile|configure|
		convert|copy|create|debug|delete|deploy|disable|document|download|draft|drop|edit|email|enable|export|extract|fetch|find|finish|fix|format|forward|generate|get|git|give|grep|
		handle|help|implement|import|improve|inspect|install|investigate|invite|keep|kill|lint|list|load|make|merge|migrate|move|open|pay|pick|post|print|publish|pull|push|put|
		rebase|rebuild|redo|refactor|release|remove|rename|replace|reply|rerun|reset|resolve|restart|restore|retry|revert|review|rewrite|roll|run|save|scan|schedule|search|send|set|
		share|ship|simplify|skip|sort|split|squash|stash|stop|summarize|summarise|support|switch|sync|tag|take|test|transfer|translate|try|turn|undo|update|upgrade|upload|use|verify|wait for|wait until|work|write`)
)
