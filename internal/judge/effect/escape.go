package effect

import (
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect/sed"
)

// sed follows the commands by which a sed script reaches past its input.
func (sh *shell) sed(source, input string) (output string) {
	for _, c := range sed.Read(source) {
		switch {
		case c.Op == action.Write:
			sh.write(c.Text, "", sh.unknown("what sed writes")+sh.traces(input))
		case c.Op == action.Read:
			output += sh.content(sh.resolve(c.Text, true), c.Text, false)
		case c.Text != "":
			output += sh.script(c.Text, "")
		default:
			sh.pipedScript(sh.unknown("the lines that sed makes") + sh.traces(input))
		}
	}
	return output
}

// escapes follows the lines that an editor, a debugger or a database's client hands to a shell.
func (sh *shell) escapes(source string) (output string) {
	for line := range strings.Lines(source) {
		for _, escape := range []string{"!", ":!", `\!`, ".shell ", ".system ", "system ", "shell "} {
			if command, ok := strings.CutPrefix(line, escape); ok {
				output += sh.fork().script(command, "")
			}
		}
	}
	return output
}

// quotedCommands guesses at source in a language that is not read: a string that
// follows a word for running commands may be one.
func (sh *shell) quotedCommands(source string) {
	for {
		i := strings.IndexAny(source, `"'`)
		if i < 0 {
			return
		}
		before := strings.TrimRight(source[:i], "( ")
		var text string
		text, source, _ = strings.Cut(source[i+1:], source[i:i+1])
		if slices.ContainsFunc([]string{"system", "execute", "popen", "shell", "script", "cmd"}, func(word string) bool { return strings.HasSuffix(before, word) }) {
			sh.guess([]string{"eval", text}, "")
		}
	}
}
