package orders

import (
	"slices"
	"strings"
)

const (
	// maxOwn is how much is read at each end of the person's own words.
	maxOwn = 16 << 10
	// maxBlocks is how many tagged blocks are looked at. From the next one on,
	// nothing is the person's.
	maxBlocks = 64
)

// ownWords returns text without what the person pasted or a host added.
//
// Someone else's text can fake its own end, with a closing tag or a sign-off.
// So a wary reading, which is the one that may loosen, takes a block to its
// last closing tag and an e-mail to the end of the message.
func ownWords(text string, wary bool) string {
	var own strings.Builder
	own.Grow(len(text))
	paste := paste{wary: wary}
	for line := range strings.Lines(withoutBlocks(strings.TrimPrefix(text, "\ufeff"), wary)) {
		if paste.holds(line, own.Len() == 0) {
			continue
		}
		if own.Len() > 0 || strings.TrimSpace(line) != "" {
			own.WriteString(line)
		}
	}
	text = own.String()
	if len(text) <= 2*maxOwn {
		return text
	}
	// Half a sentence can mean the opposite of the whole.
	head, tail := text[:maxOwn], text[len(text)-maxOwn:]
	if end := strings.LastIndexAny(head, ".!?\n"); end >= 0 || wary {
		head = head[:end+1]
	}
	if end := strings.IndexAny(tail, ".!?\n"); end >= 0 && !wary {
		return head + "\n" + tail[end+1:]
	}
	return head
}

// withoutBlocks removes blocks such as <system-reminder>…</system-reminder>.
func withoutBlocks(text string, wary bool) string {
	if !strings.Contains(text, "<") {
		return text
	}
	find := strings.Index
	if wary {
		find = strings.LastIndex
	}
	var kept strings.Builder
	kept.Grow(len(text))
	for blocks := 0; blocks < maxBlocks; {
		before, after, found := strings.Cut(text, "<")
		kept.WriteString(before)
		if !found {
			break
		}
		text = after
		name := blockName(after)
		if name == "" {
			kept.WriteByte('<')
			continue
		}
		blocks++
		if end := find(after, "</"+name+">"); end >= 0 {
			text = after[end+len("</>")+len(name):]
			kept.WriteByte('\n')
		} else if before == "" || strings.HasSuffix(before, "\n") {
			break // A block that was cut short; elsewhere, a <place-holder>.
		}
	}
	return kept.String()
}

// blockName returns the name of the tag that text starts with, if it is the
// kind of tag that wraps someone else's words.
func blockName(text string) string {
	n := 0
	for n < len(text) && (isLetter(text[n]) || n > 0 && (text[n] == '-' || text[n] == '_')) {
		n++
	}
	name := text[:n]
	if n < len(text) && (text[n] == '>' || text[n] == ' ') && (strings.ContainsAny(name, "-_") || wrappers.has(strings.ToLower(name))) {
		return name
	}
	return ""
}

// A paste follows a message line by line, and knows when it is inside pasted text.
type paste struct {
	wary  bool
	fence string // the mark that opened the code block we are in
	state pasteState
}

type pasteState int

const (
	outside    pasteState = iota
	announced             // after "here is the log:"
	inQuote               // in the paragraph that was announced
	inMail                // after a header or a salutation
	signingOff            // after "Thanks", up to the next blank line
)

// holds reports whether the next line is pasted.
func (p *paste) holds(raw string, first bool) bool {
	line := strings.TrimSpace(raw)
	switch {
	case p.fence != "":
		if strings.HasPrefix(line, p.fence) && strings.Trim(line, p.fence[:1]) == "" {
			p.fence = ""
		}
		return true
	case p.state == inMail:
		if !p.wary && len(line) < 20 && signOffs.has(strings.ToLower(strings.TrimRight(line, ",.!"))) {
			p.state = signingOff
		}
		return true
	case strings.HasPrefix(line, "~~~") || strings.HasPrefix(line, "```") && strings.Count(line, "```") == 1:
		p.fence, p.state = line[:len(line)-len(strings.TrimLeft(line, line[:1]))], outside
		return true
	case line == "":
		if p.state != announced && (p.state != inQuote || !p.wary) {
			p.state = outside
		}
		return false
	case opensMail(line, first):
		p.state = inMail
		return true
	case p.state == announced:
		p.state = inQuote
		return true
	case p.state != outside:
		return true
	case machineLine(line) || !first && (strings.HasPrefix(raw, "    ") || raw[0] == '\t') && !strings.HasPrefix(line, "- "):
		return true
	case announces(line):
		p.state = announced
	}
	return false
}

func hasPrefix(line string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(line, p) })
}

func opensMail(line string, first bool) bool {
	return hasPrefix(line, "From: ", "Subject: ", "---------- Forwarded", "-----Original", "Begin forwarded") ||
		strings.HasSuffix(line, " wrote:") ||
		!first && len(line) < 40 && strings.HasSuffix(line, ",") && hasPrefix(line, "Hi ", "Hello", "Dear ", "Hey ")
}

// machineLine reports whether a line is quoted, or comes from a log, a
// terminal or a program's source.
func machineLine(line string) bool {
	if hasPrefix(line, ">", "$ ", "//", "/*", "{", "}", "+", "@@", "|", "make: ", "make[") {
		return true
	}
	stamp := strings.TrimPrefix(line, "[")
	digits := len(stamp) - len(strings.TrimLeft(stamp, "0123456789"))
	if digits > 0 && digits+1 < len(stamp) && strings.IndexByte(":-/", stamp[digits]) >= 0 && '0' <= stamp[digits+1] && stamp[digits+1] <= '9' {
		return true
	}
	end := strings.IndexAny(stamp[:min(len(stamp), 12)], ":] ")
	if end <= 0 {
		return false
	}
	label := stamp[:end]
	return (stamp[end] != ' ' || label == strings.ToUpper(label)) && logLabels.has(strings.ToLower(label))
}

// announces reports whether a line says that someone else's text follows.
func announces(line string) bool {
	if !strings.HasSuffix(line, ":") {
		return false
	}
	words := phrase(strings.Fields(strings.ToLower(line[max(0, len(line)-80) : len(line)-1])))
	return words.contains(pastedThings) && !words.contains(ownThings)
}

var (
	wrappers     = newClass("email|message|document|log|logs|output|quote|blockquote|pre|code|file|context|system|result|error|stdout|stderr|text")
	signOffs     = newClass("thanks|cheers|regards|best|sincerely|--|---|thank you|best regards|kind regards")
	logLabels    = newClass("error|err|warn|info|debug|trace|fatal|panic|fail|stderr|stdout|assistant|user|system|bot")
	pastedThings = newClass(`email|e-mail|mail|message|log|logs|output|error|trace|traceback|transcript|comment|review|ticket|text|letter|
		readme|says|said|sent|reads|prints|translate|summarize|summarise|proofread|pasted|snippet|thread`)
	ownThings = newClass("rules|rule|instructions|constraints|steps|requirements|i said")
)
