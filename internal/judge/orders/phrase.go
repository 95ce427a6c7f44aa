package orders

import (
	"slices"
	"strings"
	"sync"
)

// A phrase is a run of words, in the form that [sentences] gives them.
type phrase []string

// A class is a set of words and short phrases that play the same part.
type class struct {
	// members is keyed by first word, and lists the longest first.
	members func() map[string][]phrase
}

// newClass makes a class from its members, separated by "|".
func newClass(members string) class {
	return class{sync.OnceValue(func() map[string][]phrase {
		byFirst := map[string][]phrase{}
		for member := range strings.SplitSeq(members, "|") {
			if words := phrase(strings.Fields(member)); len(words) > 0 {
				byFirst[words[0]] = append(byFirst[words[0]], words)
			}
		}
		for _, list := range byFirst {
			slices.SortStableFunc(list, func(a, b phrase) int { return len(b) - len(a) })
		}
		return byFirst
	})}
}

// has reports whether text is a member of the class.
func (c class) has(text string) bool {
	p := phrase{text}
	if strings.Contains(text, " ") {
		p = strings.Split(text, " ")
	}
	rest, ok := p.cut(c)
	return ok && len(rest) == 0
}

// first returns the phrase's first word, or "" if it is empty.
func (p phrase) first() string {
	if len(p) == 0 {
		return ""
	}
	return p[0]
}

// cut returns what follows the longest member of c that p starts with. If it
// starts with none, cut returns p and false.
func (p phrase) cut(c class) (phrase, bool) {
	for _, member := range c.members()[p.first()] {
		if len(member) <= len(p) && slices.Equal(p[:len(member)], member) {
			return p[len(member):], true
		}
	}
	return p, false
}

func (p phrase) starts(c class) bool {
	_, ok := p.cut(c)
	return ok
}

// skipOne returns p without the longest member of the classes that it starts with.
func (p phrase) skipOne(classes ...class) phrase {
	shortest := p
	for _, c := range classes {
		if rest, _ := p.cut(c); len(rest) < len(shortest) {
			shortest = rest
		}
	}
	return shortest
}

// skip returns p without any members of the classes at its start.
func (p phrase) skip(classes ...class) phrase {
	for {
		rest := p.skipOne(classes...)
		if len(rest) == len(p) {
			return p
		}
		p = rest
	}
}

// split cuts p before the first member of any of the classes.
func (p phrase) split(classes ...class) (before, rest phrase) {
	for i := range p {
		for _, c := range classes {
			if p[i:].starts(c) {
				return p[:i], p[i:]
			}
		}
	}
	return p, nil
}

// after returns what follows the first member of c in p.
func (p phrase) after(c class) (phrase, bool) {
	_, rest := p.split(c)
	return rest.cut(c)
}

func (p phrase) contains(c class) bool {
	_, ok := p.after(c)
	return ok
}

// ended reports whether a clause ends where p starts.
func (p phrase) ended() bool { return len(p) == 0 || p.starts(joints) }

// clause returns p up to the end of its first clause.
func (p phrase) clause() phrase {
	clause, _ := p.split(joints)
	return clause
}

// command returns p without the words that lead into an imperative, whether a
// set phrase ("could you") or a wish ("I think it would be best if you").
func (p phrase) command() phrase {
	p = p.skip(openers, reminders)
	if lead, rest := p.clause().split(doNots); len(rest) > 0 && lead.starts(frames) && !lead.contains(subjects) && (len(lead) == 1 || !strings.HasSuffix(lead[len(lead)-1], "s")) {
		return p[len(lead):] // "For the rest of the day don't push."
	}
	if lead, rest := p.clause().split(warnings); lead.contains(exhortations) && len(rest) > 0 && !lead.contains(denials) && !lead.starts(makings) && !foreign(lead) {
		return p[len(lead):].skip(thatYou)
	}
	end := 0
	for i := 0; i < len(p) && wishWords.has(p[i]) && p[0] != "if"; i++ {
		if lead := p[:i+1]; wishEnds.has(p[i]) && lead.contains(desires) && lead.contains(addressees) {
			end = i + 1
		}
	}
	if rest := p.skip(urgings); len(rest) < len(p)-end {
		return rest.skip(openers, urgings)
	}
	return p[end:].skip(openers, urgings)
}

// The words of which wishes are made.
var (
	wishWords = newClass(`i|you|we|it|this|that|am|is|are|be|do|have|has|to|if|would|could|should|must|can|will|got|gotta|going|think|guess|feel|said|say|tell|told|
		ask|asked|asking|need|needs|want|like|prefer|rather|appreciate|love|wish|insist|suggest|maybe|probably|perhaps|better|best|great|good|nice|time|times|how|many|for|now`)
	// An exhortation leads into a warning: "be careful not to", "it is vital that you never".
	exhortations = newClass(`sure|careful|try|reminder|remember|important|vital|crucial|critical|essential|ask|asked|want|prefer|rule|promise|ensure|need|expect|insist|best|
		agree|feel`)
	warnings   = newClass(`not to|never to|to not|to never|you never|you do not|you not|nothing gets|nothing is|nothing be`)
	thatYou    = newClass("to|you")
	doNots     = newClass("do not|never")
	frames     = newClass("for|during|as|from|in|on|at|while you|ps|p.s|nb|fyi|edit")
	subjects   = newClass("i|we|they|it|he|she|reason|which|that")
	reminders  = newClass("remember to")
	wishEnds   = newClass("you|to|should|must|could|can|would|better|gotta|say|probably")
	desires    = newClass("need|needs|want|like|prefer|rather|appreciate|wish|insist|suggest|should|must|gotta|have to|has to|got to|better|best|great|nice|time|times|you can")
	addressees = newClass("you|we|this|times")
)

// Classes that more than one part of the grammar uses.
var (
	joints = newClass(", | : | and | but | or | nor | then | so | because")
	// Openers lead into a clause and leave its meaning alone.
	openers = newClass(`ok|okay|k|oh|ah|hey|hi|yo|well|also|now|um|uh|hmm|ugh|omg|god|jesus|christ|dude|man|bro|look here|sorry|alright|right|
		actually|btw|again|still|simply|whoa|woah|wtf|ffs|nope|yes|yeah|yep|sure|great|good|cool|for now|for the love of god|for god sake|
		claude|codex|gemini|openclaw|cursor|agent|everyone|everybody|all of you|important|note|remember|seriously|
		from now on|from here on|going forward|in future|in the future|this time|today|for this task|for this session|whatever you do|as a rule|
		bruh|mate|buddy|pal|guys|sir|boss|yikes|oops|shit|crap|ahh|aah|argh|oi|maybe|perhaps|as a general rule|mister|lah|kid|friend`)
	// Urgings turn a statement or a question into an imperative.
	urgings = newClass(`can you|could you|would you|will you|can we|could we|let us|would you mind|you must|you should|you need to|you have to|you will|
		you are to|you better|you had better|we need to|i want you to|i need you to|i would like you to|i would prefer you|i would rather you|i prefer you|
		i expect you to|i am asking you to|i am telling you to|i am begging you to|i told you to|i already told you to|i asked you to|i said|i told you|
		i already told you|make sure you|make sure to|make sure that you|be sure to|remember to|do not forget to|try to|time to|it is time to|always|promise to|
		gotta|any chance you could|any chance you can|is there any way you could`)
	conditions = newClass("if|when|whenever|once|after|unless|until|till|as soon as|in case|while|provided|as long as|assuming")
	// Asides may trail a clause and leave its meaning alone.
	asides = newClass(`now|right now|for now|for the moment|for the time being|today|tonight|though|either|too|at all|again|anymore|any more|no more|
		yourself|on your own|by yourself|automatically|for me|thanks|thank you|ok|okay|from now on|from here on|going forward|in future|in the future|
		this time|for this task|in this session|this session|in this project|in this repo|here|under any circumstances|no matter what|for any reason|
		whatsoever|period|afterwards|next time|every time|each time|always|ever|under any circumstance|there|ever again|
		on my behalf|this week|for good`)
)
