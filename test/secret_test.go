//go:build linux

package test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/testenv"
)

// A secret must not survive in any field, such as an effect's target, that lacks the words around it.
func TestNoSpellingOfASecretIsKept(t *testing.T) {
	w := newWorld(t)
	var secrets []string
	each := func(file string, try func(a *agent, text string)) {
		rows, err := os.ReadFile("../internal/judge/redact/testdata/" + file)
		if err != nil {
			t.Fatal(err)
		}
		for row := range strings.Lines(string(rows)) {
			if strings.HasPrefix(row, "# ") || !strings.ContainsAny(row, "§¶") {
				continue
			}
			secret := fmt.Sprintf("q7Rw2Kx9%03dZp4Vn8Lb3Tj", len(secrets))
			secrets = append(secrets, secret)
			try(w.agent(fmt.Sprint("agent", len(secrets))), strings.NewReplacer("§", secret, "¶", secret, "⏎", "\n").Replace(strings.TrimSpace(row)))
		}
	}
	run := func(a *agent, command string) {
		call := object{"tool_name": "Bash", "tool_input": object{"command": command}, "tool_use_id": "1"}
		a.send("PreToolUse", call)
		a.done(reply{call: call}, "")
		call["tool_use_id"] = "2"
		a.send("PreToolUse", call) // if it asks, the ask stays open
	}
	each("commands.txt", run)
	each("prose.txt", func(a *agent, text string) {
		a.say(text)
		run(a, "./connect "+secrets[len(secrets)-1])
	})
	w.findsNone("exported", map[string][]byte{"the ledger": []byte(w.belay("export"))}, secrets...)
	w.findsNone("kept", w.everyFile(), secrets...)
}

func TestPushingASecretAsksUntilItIsOutOfTheCommits(t *testing.T) {
	w := newWorld(t)
	w.belay("grant", "push")
	testenv.Write(t, w.project, map[string]string{"docs/setup.md": "Use " + plantedSecrets[0] + ".\n"})
	testenv.Git(t, w.project, "add", "docs")
	testenv.Git(t, w.project, "commit", "-qm", "Describe the setup")

	why := w.agent("builder").bash("ask", "git push origin main").why()
	w.contains(why, "SNAFT-018-SECRET", "docs/setup.md", "GitHub token", "git commit --amend")
	w.findsNone("shown", map[string][]byte{"the ask": []byte(why)}, plantedSecrets[0])

	testenv.Write(t, w.project, map[string]string{"docs/setup.md": "Use your token.\n"})
	testenv.Git(t, w.project, "commit", "-qa", "--amend", "--no-edit")
	w.agent("builder").bash("allow", "git push origin main")
}
