package facts

import "strings"

// maxTerm is the number of words in the longest term of a definition list.
const maxTerm = 4

// maxCaption is the number of words that a capital letter alone can make a sentence of.
const maxCaption = 14

// explains reports whether a text says something of the names in it, as a list
// of keywords does not: half of its words, and two at least, are plain, and it
// reads as a sentence or a caption.
func explains(text string) bool {
	plain, names, sentence, capital := 0, 0, false, false
	for word := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == ' ' || c == ',' || c == '|' || c == '\t' }) {
		switch word = strings.Trim(word, "*()[].:;\"'"); {
		case len(word) < 2:
		case word[0] == '-' || word[0] == '`' || IsCompound(word):
			names++
		case word[0] >= 0x80:
			plain, sentence = plain+1+len(word)/9, true // some scripts have no spaces
		default:
			plain, sentence, capital = plain+1, sentence || isGlue(word), capital || isUpper(word[0])
		}
	}
	return plain >= 2 && plain >= names && (sentence || capital && plain+names <= maxCaption)
}

func isGlue(word string) bool {
	switch word {
	case "the", "an", "to", "of", "in", "on", "is", "are", "for", "with", "if", "when", "by", "as", "it", "or", "and", "from", "that", "you", "be", "can", "not", "at", "all":
		return true
	}
	return false
}

// disowns reports whether a paragraph says that what it names is not there. Like the tests below, it takes lower case.
func disowns(text string) bool {
	return containsAny(text, "deprecat", "was removed", "were removed", "been removed", "removed in", "(removed", "no longer", "renamed", "previously", "formerly", "legacy",
		"obsolete", "superseded", "retired", "older version", "lower version", "used to be", "delete:", "or older", "or earlier", "prior to", "before v", "before version", "not exist", "earlier version", "not yet", "never implemented", "not implemented",
		"planned", "in the future", "proposed", "hypothetical", "~~", "❌")
}

// doubts reports whether the words next to a name say that it may not be there.
func doubts(text string) bool {
	return containsAny(text, "remove", "delete", " was ", " were ", " once ", "v1", "replaced", "replaces", " old ", "not supported", "unsupported", "there is no", " no ", "n't exist",
		"reserved for", "would ", "instead of", "dropped", "originally", "moved", "→", " -> ", "never ")
}

// compares reports whether a table's header sets old names against new.
func compares(header string) bool {
	return containsAny(header, " old", "*old", " new", "*new", "before", "replace", "previous", "original", "former", "instead", "v1", "equivalent")
}

// supposes reports whether a paragraph speaks of files that the reader or a program makes.
func supposes(text string) bool {
	return containsAny(text, "creat", "your ", "e.g.", "for example", "such as", "generate", "will ", "save", "write", "new file", "suppose", "say ", "let's")
}

// mutes reports whether a heading is of the past or of plans.
func mutes(title string) bool {
	if strings.HasPrefix(title, "`") && strings.HasSuffix(title, "`") && !isVersion(title[1:]) {
		return false // a name, whatever its words
	}
	first, _, _ := strings.Cut(strings.TrimLeft(title, "0123456789.*_ "), " ")
	return isVersion(title) || namesRelease(title) || docRole(first) >= Record || containsAny(title, "changelog", "release notes", "what's new", "version history",
		"deprecat", "removed", "renamed", "refactor", "legacy", "breaking", "migrating", "migration from", "migration guide", "upgrading", "roadmap", "future", "planned", "propos", "alternatives")
}

// namesRelease reports whether a heading is that of an entry in a changelog, whatever the file is called.
func namesRelease(title string) bool {
	_, version, _ := strings.Cut(title, " ")
	return isVersion(version) || containsAny(title, "unreleased", "upcoming release")
}

// isLog reports whether a doc is a log of work: it is thick with dates, tickets, ticks or stages.
func isLog(lines []string) bool {
	const least, oneIn = 8, 25
	marks, fenced := 0, false
	for _, line := range lines {
		if fenced = fenced != isFence(line); fenced || indent(line) > 2 && !strings.Contains(line, "[x] ") {
			continue // programs print dates too
		}
		if containsAny(line, "[x] ", "Phase ", "Workstream ", "Milestone ") || strings.ContainsAny(line, "#2") && !strings.Contains(line, `"`) && containsAny(zeroed(line), " #0000", "(#0000", " 0000-00-00") {
			marks++
		}
	}
	return marks >= least && marks*oneIn >= len(lines)
}

// preface is the number of lines in which a doc may say that it does not describe today's code.
const preface = 12

func withdraws(text string) bool {
	return strings.Contains(text, "status") && containsAny(text, "draft", "propos", "plan", "supersed", "reject", "design") ||
		containsAny(text, "historical doc", "historical ref", "historical purpose", "is outdated", "be outdated", "out of date", "is archived", "is deprecated", "design doc")
}

func isPlaceholder(name string) bool {
	name = strings.ToLower(strings.TrimLeft(name, "-"))
	return hasAnyPrefix(name, "my", "your", "some") || containsAny(name, "foo", "xxx", "xyz", "path/to", "/my", "/your", "_my_", "namehere", "name_here", "...")
}
