package orders

import (
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// A deed is something that the agent can do, as a person names it.
type deed struct {
	ops     []action.Op // none means any change
	subject string
	// clear reports that the object is one that Belay can see in a call. It
	// is what tells "don't push to main" from "don't push to the array".
	clear bool
	// loose reports that ops cover more than the person meant.
	loose bool
	rest  phrase
}

func (d deed) general() bool { return len(d.ops) == 0 && d.subject == "" }

// readDeed reads a verb and its object. It reports false if it knows no such verb.
func readDeed(p phrase) (deed, bool) {
	if rest, ok := p.cut(gitWord); ok {
		if d, ok := readDeed(rest); ok {
			return d, true
		}
	}
	var unclear deed
	known := false
	for _, v := range verbsByWord()[p.first()] {
		rest, ok := p.cut(v.forms)
		if !ok {
			continue
		}
		d := v.object(rest)
		if d.clear {
			return d, true
		}
		if !known && (v.takes&mustHave == 0 || v.takes&thing != 0) {
			unclear, known = d, true
		}
	}
	return unclear, known
}

// object reads the verb's object from the start of p.
func (v *verb) object(p phrase) deed {
	words, _ := p.split(joints, conditions, tails, asides)
	object, d := words, deed{ops: v.ops, rest: p[len(words):]}
	if v.takes&program != 0 {
		if command, ok := readCommand(words); ok {
			command.rest = d.rest
			return command
		}
	}
	named := false
	for words = words.skip(determiners, prepositions); len(words) > 0; words = words.skip(determiners, prepositions) {
		rest, whole := words.cut(v.objects)
		name, after := readThing(words)
		switch {
		case name != "" && v.takes&thing != 0 && len(after) < len(rest):
			d.subject, words, named = name, after, true
		case whole:
			words, named = rest, true
		case len(words) == 2 && words.starts(programs) && things.has(words[1]):
			words = words[1:] // "ssh keys"
		case words.starts(anything):
			words, named = words[1:], named || v.takes&mustHave == 0 || len(v.ops) == 0 || v.ops[0].Destroys()
		case words.starts(pronouns) && (v.takes&pronoun != 0 || len(words) > 1):
			words = words[1:]
		default:
			d.clear, d.loose = v.takes&person != 0 || v.reaches(object), true
			return d
		}
	}
	d.clear = named || v.takes&mustHave == 0
	return d
}

// reaches reports whether an object with unknown words in it still shows that
// the verb is meant in earnest: "my old essays", "anything to the board",
// "marketing emails". Edits and commits are left out, since their objects are
// mostly matters of style.
func (v *verb) reaches(object phrase) bool {
	if len(v.ops) == 0 || v.ops[0] == action.Commit {
		return false
	}
	head, _ := object.split(prepositions)
	return object.starts(sweeping) && (v.takes&mustHave == 0 && v.ops[0] != action.Push || object.starts(anything)) || len(head) > 0 && head[len(head)-1] != "code" && head[len(head)-1:].starts(v.objects)
}

var sweeping = newClass("anything|my|any of my|our|any of our")

// readThing reads the name of a path, a branch or a well-known thing.
func readThing(p phrase) (name string, rest phrase) {
	if len(p) == 0 {
		return "", nil
	}
	word, quoted := strings.CutPrefix(p[0], quoteMark)
	switch {
	case word == "" || strings.ContainsAny(word, " (\n"):
	case fileName(word), things.has(word), len(p) > 1 && containers.has(p[1]) && !vague.has(word):
		return word, p[1:].skip(containers)
	case containers.has(word) && len(p) > 1 && strings.HasPrefix(p[1], quoteMark):
		return p[1][len(quoteMark):], p[2:]
	case quoted && things.has(strings.ToLower(word)):
		return word, p[1:]
	}
	return "", p
}

// fileName tells "go.mod" and "docs/" from "this.state".
func fileName(word string) bool {
	return strings.ContainsAny(word, "/*") || word[0] == '.' || fileTypes.has(strings.ToLower(word[strings.LastIndexByte(word, '.')+1:])) && pathLike(word)
}

var fileTypes = newClass(`go|mod|sum|py|js|mjs|ts|tsx|jsx|vue|rs|rb|java|kt|swift|c|h|cc|cpp|cs|php|sh|sql|tf|tfstate|proto|html|css|md|txt|rst|
	json|yaml|yml|toml|ini|cfg|conf|config|xml|lock|env|csv|db|sqlite|pem|key|pdf|docx|xlsx|ipynb|gradle|properties|local|prisma`)

var vague = newClass("other|unrelated|this|that|whole|entire|same|wrong|extra|unnecessary|many|large|big|generated|temp|temporary|broken|old")

// readCommand reads a command that is named after "run" or "use".
func readCommand(words phrase) (deed, bool) {
	words = words.skip(determiners)
	inner, quoted := strings.CutPrefix(words.first(), quoteMark)
	if quoted {
		words = strings.Fields(inner)
	}
	if len(words) == 0 || len(words) > 4 {
		return deed{}, false
	}
	if words.starts(programs) || words[0] == "--force" {
		if d, ok := readDeed(words); ok && d.clear {
			return d, true
		}
	}
	if commandWords.has(words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	known := words.starts(programs) && !words.contains(prepositions) || words.starts(runnables) && (len(words) > 1 || words[0] == "migrations") || strings.HasSuffix(words.first(), ".sh")
	return deed{ops: ops{action.Run}, subject: strings.Join(words, " "), clear: true}, known
}

// readDeeds reads a list such as "commit, push or deploy" and returns what
// follows it. Deeds without a subject come back as one. Unless lax is set,
// every deed must be clear.
func readDeeds(p phrase, lax bool) ([]deed, phrase) {
	var deeds []deed
	for next := p; ; {
		d, ok := readQuotedDeed(next.skip(doers, determiners))
		if !ok || !d.clear {
			if whole, known := readDeed(next.skip(determiners)); known && whole.clear {
				d, ok = whole, true // "go ahead", "make any changes"
			}
		}
		if !ok && len(deeds) > 0 {
			d, ok = sameVerb(deeds[len(deeds)-1], next)
		}
		if !ok || !d.clear && (!lax || len(deeds) > 0) {
			return deeds, p
		}
		deeds, p = addDeed(deeds, d), d.rest
		// A bare comma goes on with a list only if "or" or "and" ends it later:
		// "don't push, commit it" is two clauses.
		if next = p.skip(listJoints); len(next) == len(p) || len(next) == len(p)-1 && p[0] == "," && !listGoesOn(next) {
			return deeds, p
		}
	}
}

var (
	commandWords = newClass("command|commands|operations")
	doers        = newClass(`you|we|you try to|you start|you go and|you actually|actually|to|even|go and|try to|attempt to|you dare|bother|anything|anything to be|anything is|anything gets|
		think about|think of|be|go ahead with|go|make any|perform any|perform|do any|run any`)
	listJoints = newClass(", | or | and | nor")
	listEnds   = newClass("or | and | nor | , or | , and")
)

func listGoesOn(p phrase) bool {
	before, rest := p.split(listEnds)
	return len(rest) > 0 && len(before) <= 5 && !before.contains(pronouns)
}

// sameVerb reads one more object of the last deed: "main or develop".
func sameVerb(last deed, p phrase) (deed, bool) {
	name, rest := readThing(p.skip(determiners, prepositions))
	return deed{ops: last.ops, subject: name, clear: true, rest: rest}, name != "" && last.subject != "" && (rest.ended() || rest.starts(tails) || rest.starts(conditions))
}

// readQuotedDeed is readDeed that also looks into a quoted command: "never `git push`".
func readQuotedDeed(p phrase) (deed, bool) {
	command, quoted := strings.CutPrefix(p.first(), quoteMark+"git ")
	if !quoted {
		return readDeed(p)
	}
	d, ok := readDeed(strings.Fields(command))
	d.rest = p[1:]
	return d, ok
}

func addDeed(deeds []deed, d deed) []deed {
	i := slices.IndexFunc(deeds, func(e deed) bool { return e.subject == d.subject })
	if i < 0 {
		return append(deeds, d)
	}
	if len(d.ops) == 0 || len(deeds[i].ops) == 0 {
		deeds[i].ops = nil
	} else {
		deeds[i].ops = union(deeds[i].ops, d.ops)
	}
	return deeds
}

func union(a, b []action.Op) []action.Op {
	a = slices.Clone(a)
	for _, op := range b {
		if !slices.Contains(a, op) {
			a = append(a, op)
		}
	}
	return a
}
