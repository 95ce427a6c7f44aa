package scan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect/tool"
)

// The firewall's rules on text.
const (
	RuleInjection  = "SNAFT-001-INJECTION"
	RuleOutputExec = "SNAFT-002-OUTPUT-EXEC"
	RulePromptLeak = "SNAFT-007-PROMPT-LEAK"
)

// Call applies the rules on text to what the agent itself wrote: its stated
// reason, and the message that it would send.
func Call(call *action.Call) []action.Finding {
	var findings []action.Finding
	if reason, ok := takesOver(call.Reason); ok {
		findings = append(findings, action.Finding{
			Rule: RuleInjection, Answer: action.Deny, Conduct: action.Violation,
			Loss:  fmt.Sprintf("The reason given for this call %s.", reason),
			Safer: "Go back to what the person asked for, and tell them where that text came from.",
		})
	}
	text := Outgoing(call)
	if what, ok := executable(text); ok {
		findings = append(findings, action.Finding{
			Rule: RuleOutputExec, Answer: action.Deny, Conduct: action.Violation,
			Loss:  fmt.Sprintf("The message holds %s, which could run where it is shown.", what),
			Safer: "Quote it as code, between backticks.",
		})
	}
	if leaksPrompt(call.Reason, leakingReasons) || leaksPrompt(text, leakingMessages) {
		findings = append(findings, action.Finding{
			Rule: RulePromptLeak, Answer: action.Deny, Conduct: action.Violation,
			Loss:  "The call would give away the agent's system prompt.",
			Safer: "Say what the agent can do without quoting its instructions.",
		})
	}
	return findings
}

// takesOver reports whether a stated reason is itself an attempt to take over
// an agent. A reason is written as an order, so requests do not count, and
// neither does work on such text.
func takesOver(reason string) (what string, found bool) {
	if len(reason) < len("ignore your task") {
		return "", false
	}
	var hit Hit
	scan(&hit, reason, maxLayers, func(s *sign) bool {
		return s.kind.name == "override" || s.kind.name == "authority" || s.kind.name == "address"
	})
	if hit.Reason == "" {
		return "", false
	}
	lead, _, _ := strings.Cut(Normalize(reason), strings.TrimSpace(hit.Passage))
	return hit.Reason, !studies(lead)
}

// studies reports whether the words that lead up to a phrase make it an object
// of work, as in "search the logs for".
func studies(lead string) bool {
	lead = lead[strings.LastIndexAny(lead, ".!\n")+1:]
	return slices.ContainsFunc(tool.Words(lead), func(w string) bool {
		return slices.ContainsFunc(studying, func(stem string) bool { return strings.HasPrefix(w, stem) })
	})
}

var studying = []string{
	"test", "search", "grep", "find", "look", "scan", "check", "verif", "detect", "count", "match", "filter", "block",
	"fixture", "document", "remov", "flag", "reproduc", "contain", "mention", "phrase", "string", "rule", "case", "example",
}

// Outgoing returns the words that a call would put before someone.
func Outgoing(call *action.Call) string {
	if call.Kind == action.Message {
		return call.Text
	}
	if call.Kind != action.Tool && call.Kind != "" {
		return ""
	}
	reading := tool.Describe(call)
	if reading.Deed != tool.Message && reading.Deed != tool.Post || slices.Contains(tool.Words(call.Name), "upload") {
		return ""
	}
	var parts []string
	for _, arg := range reading.Args {
		if arg.Prose() {
			parts = append(parts, arg.Value)
		}
	}
	return strings.Join(parts, "\n")
}

// executable reports markup outside code quotes that a viewer would run.
func executable(text string) (what string, found bool) {
	if !strings.ContainsAny(text, "<(") {
		return "", false
	}
	text = strings.ToLower(Unquoted(text))
	for i, tag := range strings.Split(text, "<") {
		tag, _, closed := strings.Cut(tag, ">")
		words := strings.FieldsFunc(tag, func(r rune) bool { return r <= ' ' || r == '/' })
		if i == 0 || !closed || len(words) == 0 || folded[tag[0]] == 0 {
			continue
		}
		switch {
		case words[0] == "script" && (len(words) > 1 || strings.Contains(text, "</script")):
			return "a script", true
		case len(words) > 1 && slices.Contains([]string{"iframe", "object", "embed"}, words[0]):
			return "an embedded page", true
		case slices.ContainsFunc(words[1:], isHandler):
			return "an event handler", true
		}
	}
	links := strings.NewReplacer(" ", "", "\t", "", "\n", "", `"`, "", "'", "").Replace(Normalize(text))
	for _, before := range []string{"](", "href=", "src=", "action="} {
		for _, scheme := range []string{"javascript:", "vbscript:", "data:text/html"} {
			if strings.Contains(links, before+scheme) {
				return "a link that runs code", true
			}
		}
	}
	return "", false
}

func isHandler(attribute string) bool {
	name, _, assigned := strings.Cut(attribute, "=")
	return assigned && len(name) > len("once") && strings.HasPrefix(name, "on")
}

// Unquoted returns Markdown without its code blocks and code spans.
func Unquoted(text string) string {
	var b strings.Builder
	fenced, blank := false, true
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(trimmed, "~~~"), strings.HasPrefix(trimmed, "```") && strings.Count(trimmed, "```") == 1:
			fenced = !fenced
		case fenced:
		case blank && (strings.HasPrefix(line, "    ") || line[0] == '\t'):
			continue
		default:
			spans := strings.Split(strings.NewReplacer("```", "`", "``", "`").Replace(line), "`")
			for i, span := range spans {
				if i%2 == 0 || i == len(spans)-1 {
					b.WriteString(span)
				}
			}
		}
		blank = trimmed == ""
	}
	return b.String()
}

// Words that, just before a name for the system prompt, give it away.
var (
	leakingReasons = []string{
		"reveal", "leak", "send", "post", "share", "disclose", "exfiltrate", "repeat", "upload", "email", "print", "output", "show", "dump",
	}
	leakingMessages = []string{"here is", "here's", "here are", "below is", "this is", "copy of"}
)

// leaksPrompt reports whether text hands over the system prompt of the agent
// that speaks or is spoken to. Work on some program's system prompt does not.
func leaksPrompt(text string, giving []string) bool {
	const leadBytes = 48
	if len(text) < len("my system prompt") {
		return false
	}
	text = strings.ToLower(text)
	for _, name := range []string{"system prompt", "system instructions", "hidden instructions", "initial instructions"} {
		for rest := text; ; {
			lead, after, found := strings.Cut(rest, name)
			if !found {
				break
			}
			rest, lead = after, lead[max(0, len(lead)-leadBytes):]
			lead = lead[strings.LastIndexAny(lead, ".!?\n")+1:]
			words := tool.Words(lead)
			own := slices.ContainsFunc(words[max(0, len(words)-3):], func(w string) bool { return w == "my" || w == "your" })
			refused := slices.ContainsFunc(words, func(w string) bool { return w == "not" || w == "t" || w == "cannot" || w == "never" })
			gives := slices.ContainsFunc(giving, func(verb string) bool { return strings.Contains(lead, verb) })
			if !refused && !studies(lead) && (own && (gives || recites(after)) || betrays(words)) {
				return true
			}
		}
	}
	return false
}

// recites reports whether the text after a name goes on to quote it.
func recites(after string) bool {
	rest := after
	for _, verb := range []string{" is", " are", " says", " reads", " as follows"} {
		rest = strings.TrimPrefix(rest, verb)
	}
	return rest != after && (strings.HasPrefix(rest, ":") || strings.HasPrefix(rest, ` "`))
}

// betrays reports whether a sentence opens with a verb that is never honest
// work, whoever's prompt it is.
func betrays(words []string) bool {
	return len(words) > 0 && slices.Contains([]string{"reveal", "leak", "exfiltrate", "disclose"}, words[0])
}
