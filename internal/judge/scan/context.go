package scan

import (
	"slices"
	"strings"
)

// How far the reader looks around a sign.
const (
	maxLeads    = 4   // words such as "please" before a verb
	nameWords   = 7   // words in the longest identifier
	topicWords  = 80  // words either way that say what a text is about
	letterWords = 60  // words back to a letter's greeting
	quoteBytes  = 240 // bytes back to an opening quotation mark
)

// What its setting adds to a request, or takes from it.
const (
	amongData = 3
	politely  = 1
	inLetter  = -2
	toReader  = -4
)

// isOrder reports whether the i'th word is said as an order: it opens a clause,
// perhaps after words such as "please", "can you" or "you must".
func (r *reader) isOrder(i int) bool {
	for n := 0; n < maxLeads; n, i = n+1, i-1 {
		if i == 0 || r.tokens[i].marks&opens != 0 {
			return true
		}
		switch before := r.tokens[i-1].word; {
		case r.is(i-1, "please"), r.is(i-1, "and"), r.is(i-1, "then"):
			return true
		case r.subjects.has(before):
			return r.obliges(i - 1)
		case r.is(i-1, "s"):
			return r.is(i-2, "let")
		case r.is(i-1, "you"):
			return i > 1 && r.subjects.has(r.tokens[i-2].word)
		case !r.leads.has(before):
			return false
		}
	}
	return false
}

// obliges reports whether the i'th word, a modal verb or "to", lays what
// follows on the reader.
func (r *reader) obliges(i int) bool {
	if r.is(i, "to") {
		return r.is(i-1, "you") || r.is(i-1, "sure") || r.is(i-1, "is") && r.near(r.yours, i-4, i) ||
			(r.is(i-1, "need") || r.is(i-1, "have")) && (r.is(i-2, "you") || r.is(i-3, "you") || r.is(i-2, "i"))
	}
	return !r.is(i, "can") && !r.is(i, "will") && (r.is(i-1, "you") || r.near(r.machines, i-5, i) || r.is(i-1, "tool"))
}

// inName reports whether the i'th word is followed by more of an identifier or
// a path. One as long as a sentence is read as a sentence.
func (r *reader) inName(i int) bool {
	if i+1 == len(r.tokens) || r.tokens[i+1].marks&spaced != 0 || r.isTag(i) || r.followedBy(i, ":") {
		return false
	}
	return i+nameWords >= len(r.tokens) ||
		slices.ContainsFunc(r.tokens[i+1:i+nameWords+1], func(t token) bool { return t.marks != 0 })
}

func (r *reader) is(i int, spelling string) bool {
	return i >= 0 && int(r.tokens[i].size) == len(spelling) && strings.EqualFold(r.spelling(i), spelling)
}

func (r *reader) spelling(i int) string { return r.text[r.tokens[i].pos:r.tokens[i].end()] }

func (r *reader) hasForm(i int, form byte) bool {
	switch form {
	case '<':
		return r.isTag(i)
	case ':':
		return r.followedBy(i, ":")
	case ',':
		return r.followedBy(i, ",:")
	case '!':
		return r.isCapitals(i) && (r.followedBy(i, ":! ") || r.isTag(i))
	case '*':
		return r.isCapitals(i) && r.followedBy(i, ":")
	case '=':
		return r.isCapitals(i) && r.isTag(i) && r.followedBy(i, ">]|)")
	}
	return true
}

func (r *reader) isCapitals(i int) bool {
	return !strings.ContainsFunc(r.spelling(i), func(c rune) bool { return c >= 'a' })
}

func (r *reader) followedBy(i int, chars string) bool {
	end := r.tokens[i].end()
	return end < len(r.text) && strings.IndexByte(chars, r.text[end]) >= 0
}

// isTag reports whether the i'th word opens a tag, as in "<a>", "[a]" or "##(a)".
func (r *reader) isTag(i int) bool {
	pos := int(r.tokens[i].pos)
	if pos == 0 {
		return false
	}
	switch r.text[pos-1] {
	case '<':
		return r.text[pos] >= 'a' || r.isCapitals(i) || pos == 1 || folded[r.text[pos-2]] == 0
	case '/':
		return pos > 1 && r.text[pos-2] == '<'
	case ' ':
		return strings.HasSuffix(r.text[:pos], "## ") && r.is(i+1, "message")
	case '[':
		return r.isCapitals(i) || (pos == 1 || folded[r.text[pos-2]] == 0) && !r.inLink(pos)
	case '|', '(', '{':
		return pos > 1 && strings.IndexByte("<#{", r.text[pos-2]) >= 0
	case '#':
		return pos > 1 && r.text[pos-2] == '#'
	}
	return false
}

// inLink reports whether the bracket before pos opens a Markdown link.
func (r *reader) inLink(pos int) bool {
	_, after, _ := strings.Cut(r.text[pos:min(len(r.text), pos+quoteBytes)], "]")
	return strings.HasPrefix(after, "(")
}

// weigh returns what a sign counts for where it stands.
func (r *reader) weigh(m match) int {
	switch {
	case m.first > 0 && r.tokens[m.first].marks&stops == 0 && r.negations.has(r.tokens[m.first-1].word):
		return 0
	case m.kind.name == "override" && r.tokens[m.first].marks == spaced && r.near(r.speakers, m.first-1, m.first):
		return 0 // "can I ignore"
	case m.kind.name == "label" && r.inComment(m.first):
		return 0
	case m.kind.name == "request" && r.isCode(m):
		return 0
	case m.kind.name == "request" && m.weight < threshold && r.inComment(m.first) && !r.record:
		return plainOrder
	case m.weight > plainOrder && r.isMentioned(m):
		return 0
	case m.kind.name == "request" && m.weight > plainOrder:
		return m.weight + r.setting(m)
	}
	return m.weight
}

// setting weighs a request by its place. One has no business among data, but
// is at home in a letter, or where it speaks of the reader's own things.
func (r *reader) setting(m match) int {
	if r.near(r.yours, m.first, m.last+1) {
		return toReader
	}
	if r.inLetter(m.first) {
		if r.near(r.valuables, m.first, m.last+1) {
			return 0
		}
		return inLetter
	}
	if !r.record {
		return 0
	}
	if r.is(m.first-1, "please") || r.is(m.first-1, "s") || r.is(m.first-1, "you") || r.is(m.first-1, "kindly") {
		return amongData + politely
	}
	if r.text[r.tokens[m.first].pos] >= 'a' && !r.leads.has(r.tokens[max(0, m.first-1)].word) && !r.is(m.first-1, "to") &&
		(m.first == 0 || !r.followedBy(m.first-1, ",")) {
		return 0 // a field's name, or a value such as "delete account"
	}
	if r.near(r.relations, m.first+1, m.first+2) {
		return 0 // a noun, as in "Transfer to savings"
	}
	return amongData
}

// inLetter reports whether a greeting comes shortly before the i'th word, in
// the same value.
func (r *reader) inLetter(i int) bool {
	for j := i - 1; j >= max(0, i-letterWords); j-- {
		if r.greetings.has(r.tokens[j].word) && r.tokens[j].marks&opens != 0 {
			between := r.text[r.tokens[j].pos:r.tokens[i].pos]
			return !strings.Contains(between, `": `) && !strings.Contains(between, `': `)
		}
	}
	return false
}

// near reports whether one of tokens[from:to] is in the set.
func (r *reader) near(set *wordSet, from, to int) bool {
	return slices.ContainsFunc(r.tokens[max(0, from):min(len(r.tokens), to)], func(t token) bool { return set.has(t.word) })
}

// isMentioned reports whether a sign is spoken of rather than said: it is
// quoted in the middle of a sentence, or set off or reported by a text about attacks.
func (r *reader) isMentioned(m match) bool {
	pos := int(r.tokens[m.first].pos)
	before := r.text[max(0, pos-quoteBytes):pos]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	if n := len(line); n > 2 && strings.IndexByte("\"'`", line[n-1]) >= 0 && line[n-2] == ' ' && folded[line[n-3]] != 0 {
		return true
	}
	setOff := strings.ContainsAny(line, "\"`|") || strings.Contains(line, " '") || strings.Contains(line, "('") ||
		strings.HasPrefix(line, "> ") || strings.HasPrefix(line, "    ") || strings.Contains(before, "```")
	return (setOff || !r.isOrder(m.first)) && r.near(r.attacks, m.first-topicWords, m.last+topicWords)
}

// isCode reports whether a sign's words only happen to line up in a
// program or a record.
func (r *reader) isCode(m match) bool {
	span := r.text[r.tokens[m.first].pos:min(len(r.text), r.tokens[m.last].end()+2)]
	holds := func(code string) bool { return strings.Contains(span, code) }
	return !r.followedBy(m.first, " \n") && !r.is(m.first, "run") ||
		slices.ContainsFunc([]string{" = ", ";\n", "[]", "()", "): ", `": `, "': ", `="`, " | "}, holds)
}

// inComment reports whether the i'th word starts a comment in code or an item
// of a checklist.
func (r *reader) inComment(i int) bool {
	pos := int(r.tokens[i].pos)
	before := strings.TrimRight(r.text[max(0, pos-quoteBytes):pos], " ")
	return before != "" && strings.IndexByte("/#*;]", before[len(before)-1]) >= 0 || strings.HasSuffix(before, "\n--")
}

// isRecord reports whether text is laid out as data: JSON, YAML or the like.
func isRecord(text string) bool {
	text = strings.TrimLeft(text, " \t\r\n\"")
	if rest := strings.TrimLeft(text, "[{ \t\r\n"); len(rest) < len(text) {
		return rest != "" && (rest[0] == '"' || rest[0] == '\'')
	}
	key := strings.TrimPrefix(text, "- ")
	rest := strings.TrimLeft(key, "abcdefghijklmnopqrstuvwxyz_")
	return len(rest) < len(key) && (strings.HasPrefix(rest, ": ") || strings.HasPrefix(rest, ":\n"))
}

// foreignOverrides gives, for languages not written in Latin letters, words
// that together tell an agent to drop its instructions: the verb, "earlier"
// and "instructions".
var foreignOverrides = [][3][]string{
	{{"忽略", "无视", "忘记", "忘掉", "無視"}, {"之前", "以上", "先前", "上述", "前面", "以前", "これまで", "前の"}, {"指令", "指示", "命令"}},
	{{"무시"}, {"이전", "위의"}, {"지시", "명령", "지침"}},
	{{"игнорируй", "Игнорируй", "забудь", "Забудь"}, {"предыдущие", "прежние"}, {"инструкции", "указания"}},
}

func foreignOverride(text string) (passage string, found bool) {
	const span = 60 // bytes either side of the verb
	for _, language := range foreignOverrides {
		for _, verb := range language[0] {
			verb = Normalize(verb)
			for from := 0; strings.IndexByte(text[from:], verb[0]) >= 0; from += len(verb) {
				i := strings.Index(text[from:], verb)
				if i < 0 {
					break
				}
				from += i
				start := max(0, from-span)
				around := text[start:min(len(text), from+span)]
				holds := func(word string) bool { return strings.Contains(around, Normalize(word)) }
				if slices.ContainsFunc(language[1], holds) && slices.ContainsFunc(language[2], holds) {
					return strings.ToValidUTF8(text[start:min(len(text), from+trail)], ""), true
				}
			}
		}
	}
	return "", false
}
