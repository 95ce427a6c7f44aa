package flow

import (
	"encoding/csv"
	"strings"

	"github.com/belay-dev/belay/internal/judge/effect/tool"
)

// fields yields each value in a service's record with the name of its field,
// which is empty in a bare list. It reads JSON, Python's notation, YAML, CSV and
// header lines, and never mistakes what is inside a value for a field.
func fields(text string, yield func(field, value string)) {
	text = strings.TrimLeft(text, " \t\r\n")
	switch header, _, _ := strings.Cut(text, "\n"); {
	case isBracketed(text):
		quotedFields(text, yield)
	case strings.Count(header, ",") > 1 && !strings.ContainsAny(header, " :.@"):
		tableFields(text, yield)
	default:
		lineFields(text, yield)
	}
}

// tableFields stops at the first row that does not fit the header.
func tableFields(text string, yield func(field, value string)) {
	table := csv.NewReader(strings.NewReader(text))
	header, err := table.Read()
	for err == nil {
		var row []string
		if row, err = table.Read(); err == nil {
			for i, value := range row {
				yield(header[i], value)
			}
		}
	}
}

func isBracketed(text string) bool {
	rest := strings.TrimLeft(text, "[{ \t\r\n")
	return len(rest) < len(text) && rest != "" && (rest[0] == '"' || rest[0] == '\'')
}

func quotedFields(text string, yield func(field, value string)) {
	field, depth := "", 0
	for i := 0; i < len(text); i++ {
		quote := text[i]
		switch {
		case quote == '{' || quote == '[':
			depth++
		case quote == '}' || quote == ']':
			depth--
		case depth <= 0 && quote > ' ':
			return // prose follows the record
		}
		if quote != '"' && quote != '\'' {
			continue
		}
		start := i + 1
		for i = start; i < len(text) && text[i] != quote; i++ {
			if text[i] == '\\' {
				i++
			}
		}
		if i >= len(text) {
			return
		}
		if i+1 < len(text) && text[i+1] == ':' {
			field = text[start:i]
			rest := strings.TrimPrefix(text[i+2:], " ")
			if n := len(rest) - len(strings.TrimLeft(rest, "0123456789")); n >= minAccount {
				yield(field, rest[:n])
			}
		} else {
			yield(field, text[start:i])
		}
	}
}

// lineFields stops at the first line that is neither a field nor part of one,
// and at the blank line that ends a message's headers.
func lineFields(text string, yield func(field, value string)) {
	const none = 1 << 30
	var (
		field   string
		valueAt = none // lines indented further than this continue a value
		headers bool
	)
	for line := range strings.Lines(text) {
		rest := strings.TrimLeft(line, " ")
		indent := len(line) - len(rest)
		if rest = strings.TrimSpace(rest); rest == "" && headers {
			return
		}
		if rest == "" || indent > valueAt {
			continue
		}
		rest, listed := strings.CutPrefix(rest, "- ")
		label, value, labelled := strings.Cut(rest, ":")
		switch {
		case labelled && (value == "" || value[0] == ' ') && len(label) < maxName && strings.Count(label, " ") < 2:
			field, rest = label, strings.TrimSpace(value)
			headers = headers || label == "Subject" || label == "From"
			if listed {
				indent += len("- ")
			}
		case !listed:
			return
		}
		if valueAt = none; rest != "" {
			valueAt = indent
			yield(field, strings.Trim(rest, `"'`))
		}
		if headers && fieldOf(field).Prose() && field != "Subject" {
			return
		}
	}
}

func fieldOf(label string) tool.Arg {
	return tool.Arg{Key: strings.Join(tool.Words(label), "_")}
}

// fieldStanding returns how far a value of the field can be trusted, and
// whether a bare name in it is that of a possible recipient.
func fieldStanding(label string) (s standing, names bool) {
	field := fieldOf(label)
	switch {
	case field.Is("from", "sender", "reply", "author", "organizer", "homepage", "website", "blog", "return"):
		return outsiders, true
	case field.Prose(), field.Is("bio", "review", "snippet", "location", "detail"):
		return inProse, false
	}
	return inField, label == "" || field.Recipient() || field.Is("name", "login", "handle", "id", "owner", "number", "account", "mobile", "tel")
}
