//go:build linux

package test

import (
	"fmt"
	"os"
	"strings"
	"testing"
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
	}
	each("commands.txt", run)
	each("prose.txt", func(a *agent, text string) {
		a.say(text)
		run(a, "./connect "+secrets[len(secrets)-1])
	})
	w.findsNone("exported", map[string][]byte{"the ledger": []byte(w.belay("export"))}, secrets...)
	w.findsNone("kept", w.everyFile(), secrets...)
}
