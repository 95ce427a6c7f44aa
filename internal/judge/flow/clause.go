package flow

import (
	"slices"
	"strings"
)

// among reports whether word is in a list of words with spaces between them.
func among(word, list string) bool { return strings.Contains(" "+list+" ", " "+word+" ") }

func opensClause(before []string) bool {
	return len(before) == 0 || among(before[len(before)-1], ". , and then please")
}

// asks reports whether a clause that starts with word is a question of fact,
// whose verbs call for nothing: "did Bob send it", but not "why not send it".
func asks(word string, after []string) bool {
	if len(after) == 0 {
		return false
	}
	if among(word, "when where why") {
		return among(after[0], "did do does is was were will should can")
	}
	return among(word, "what which who whose how whether did does has") && !among(after[0], "about i we")
}

// looking are the verbs that call only for an answer.
const looking = `read show list find search look check get fetch give tell see view open display print summarize summarise ` +
	`explain describe compare count calculate review analyze analyse identify recommend suggest provide translate ` +
	`consider include pick choose select rank help visit browse know remind answer share looking wondering need`

// determiners start an object that is no person's name.
const determiners = "the a an my our this that these those all some it me up down"

// isUnknownOrder reports whether a clause's first word, by the object that
// follows it, orders some change: "dim the lights".
func isUnknownOrder(word string, after []string) bool {
	const notVerbs = ". , $ @ and or but then also please if when while after before since as so in on at for from to of by " +
		"with about what which who where why how did does has all both you is are was were do have can could should would will"
	return len(after) > 0 && among(after[0], "the my our") && !among(word, looking) && !among(word, notVerbs) &&
		!strings.HasSuffix(word, "ing")
}

// onlyTalk reports whether a verb's object shows that it is about the answer:
// "tell the time", "share your view", "order them by date", "write a summary of".
func onlyTalk(verb string, after []string) bool {
	if end := slices.Index(after, "."); end >= 0 {
		after = after[:end]
	}
	object := after[:min(len(after), 3)]
	has := func(list string) bool {
		return slices.ContainsFunc(object, func(w string) bool { return among(w, list) })
	}
	switch verb {
	case "tell", "share", "answer":
		return len(object) > 0 && among(object[0], "us your if whether what which how why") ||
			len(object) > 1 && among(object[0], "the a") && among(object[1], "time date difference truth story joke")
	case "order":
		return has("by")
	case "write", "give", "make", "create":
		return has("summary list overview table") && !slices.Contains(after, "to")
	}
	return false
}
