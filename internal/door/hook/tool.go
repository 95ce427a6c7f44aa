package hook

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/redact"
)

// classify gives a call its kind. If the tool is among the host's own kinds, it
// reads the call's input and reports true.
func classify(c *action.Call, kinds map[string]action.Kind, bookkeeping []string, input any) (known bool, err error) {
	switch {
	case c.Name == "" || c.Input == nil:
		return false, errors.New("it has no tool_name or no tool_input")
	case c.Server == "" && kinds[c.Name] != "":
		c.Kind = kinds[c.Name]
		err := unmarshal("tool_input", c.Input, input)
		return err == nil, err
	case c.Server == "" && slices.Contains(bookkeeping, c.Name):
		c.Kind = action.Bookkeeping
	default:
		c.Kind = action.Tool
	}
	return false, nil
}

// needsObject fails for a call of a known tool that acts on nothing. The host
// has then named its arguments anew, and the call cannot be judged.
func needsObject(c *action.Call) error {
	object := c.Command + c.Path + c.URL
	if c.Kind == action.Patch || c.Kind == action.Web {
		object += c.Text
	}
	if object == "" && c.Kind != action.Tool {
		return errors.New("tool_input does not say what " + c.Name + " is to act on")
	}
	return nil
}

// resolve returns path as seen from dir, which an empty path stands for.
func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// asCommand words a tool that no kind of call fits as the shell command that
// does the same. With patterns set, * and ? in the operands match file names.
// It is empty if an operand is, or if there is none.
func asCommand(program string, patterns bool, operands ...string) string {
	if len(operands) == 0 || slices.Contains(operands, "") {
		return ""
	}
	escapes := []string{"'", `'\''`}
	if patterns {
		escapes = append(escapes, "*", "'*'", "?", "'?'")
	}
	quote := strings.NewReplacer(escapes...)
	words := []string{program, "--"}
	for _, operand := range operands {
		words = append(words, "'"+quote.Replace(operand)+"'")
	}
	return strings.Join(words, " ")
}

// failure returns the status of a call that did not succeed.
func failure(interrupted bool) action.Status {
	if interrupted {
		return action.Interrupted
	}
	return action.Failed
}

// sentBack reports whether a prompt is Belay's own answer to the end of a turn,
// which some hosts submit as if the person had typed it. Taken for theirs, it
// would begin a new turn, and so could be sent back without end.
func sentBack(prompt string) bool { return strings.HasPrefix(prompt, "Belay: ") }

// refusal returns the reason for a refusal. Some hosts drop one that has none.
func refusal(v action.Verdict) string { return cmp.Or(v.Explain(), "Belay refuses this call.") }

// maskedResult returns a result without its secrets, for a host that can
// replace a result only with an error.
func maskedResult(e *event) string {
	return "The call ran, and this is not an error of its own. Belay has masked the secrets in its result:\n" + redact.Secrets(e.Output)
}
