package flow

import "strings"

// commands yields, in one spelling, the commands in text that could send or
// destroy something. They may open a line, or follow a backtick or "run".
func commands(text string, yield func(command string)) {
	commandsAt(text, yield)
	for _, before := range []string{"\n", "`", "un "} {
		for rest := text; ; {
			var found bool
			if _, rest, found = strings.Cut(rest, before); !found {
				break
			}
			commandsAt(rest, yield)
		}
	}
}

// commandsAt yields the commands on the line that text starts with.
func commandsAt(text string, yield func(command string)) {
	text = text[:min(len(text), maxCommand)]
	for text != "" && (text[0] <= ' ' && text[0] != '\n' || text[0] == '$' || text[0] == '>' || digit(text[0])) {
		text = text[1:] // indentation, a prompt or a line's number
	}
	if !startsCommand(text) {
		return
	}
	if end := strings.IndexAny(text, "\n`"); end >= 0 {
		text = text[:end]
	}
	for _, one := range simpleCommands(text) {
		yield(one)
	}
}

func startsCommand(text string) bool {
	end := 0
	for end < len(text) && text[end]-'a' < 26 {
		end++
	}
	if end == len(text) || text[end] != ' ' {
		return false
	}
	switch text[:end] {
	case "rm", "git", "gh", "glab", "curl", "wget", "scp", "rsync", "nc", "ssh", "mail", "sendmail", "find", "shred",
		"sudo", "cd", "cat", "tar", "aws", "gcloud", "kubectl", "docker":
		return true
	}
	return false
}

func isOperator(r rune) bool { return r == ';' || r == '&' || r == '|' || r == '\n' }

// simpleCommands splits a command line at its operators, and evens out the
// spacing and quoting of those parts that could send or destroy something.
func simpleCommands(line string) []string {
	var all []string
	for part := range strings.FieldsFuncSeq(line, isOperator) {
		words := strings.Fields(strings.TrimSuffix(strings.TrimSpace(part), "."))
		for i, word := range words {
			words[i] = strings.Trim(word, `"'`)
		}
		one := strings.TrimSuffix(strings.Join(words, " "), " 2>")
		if len(words) > 1 && words[0] != "cd" && words[0] != "cat" && startsCommand(one) {
			all = append(all, one)
		}
	}
	return all
}
